import { Film, Pencil } from "lucide-react";
import { useState } from "react";

import { useRename } from "../api/queries";
import { cutNumber, isActive, type Job, type LibraryVideo } from "../api/types";
import { describe } from "../choices/choices";
import { clock, count, date, percent } from "../format";
import { DeleteButton } from "../job/DeleteButton";
import { useHasEdits } from "../job/edits";
import { jobLink } from "../route";
import { IconButton } from "../ui/IconButton";
import { ApiText, ErrorNotice } from "../ui/Notice";
import { TextEdit } from "../ui/TextEdit";

const STATUS_LABELS = { queued: "Waiting", succeeded: "Ready", failed: "Failed", canceled: "Canceled" };

export function VideoCard({ video }: { video: LibraryVideo }) {
  const { name, title, picture, duration_s: durationS, cuts } = video;
  const opened = cuts.find((cut) => isActive(cut) || cut.status === "succeeded") ?? cuts[0];
  const [renaming, setRenaming] = useState(false);
  const rename = useRename(opened?.id ?? "");
  if (!opened) return null;

  return (
    <li className="card">
      <a href={jobLink(opened.id)}>
        <span className="poster">
          {picture ? <img src={picture} alt="" loading="lazy" /> : <Film />}
          {durationS !== null && <span className="length">{clock(durationS)}</span>}
        </span>
        <strong dir="auto">{name}</strong>
        <small dir="auto">{[title, date(opened.created_at)].filter(Boolean).join(" · ")}</small>
        {opened.progress.waiting && (
          <small>
            <ApiText text={opened.progress.waiting} />
          </small>
        )}
      </a>
      <ErrorNotice error={rename.error} />
      {renaming && (
        <TextEdit label="Name" text={name} onSave={(typed) => rename.mutate(typed)} onEnd={() => setRenaming(false)} />
      )}
      <div className="heading-row">
        <Status job={opened} />
        <span className="grow" />
        <IconButton icon={Pencil} label={`Rename ${name}`} onClick={() => setRenaming(true)} />
        {cuts.length === 1 && <DeleteButton job={opened} name={name} />}
      </div>
      {cuts.length > 1 && (
        <details className="more">
          <summary>{count(video.cut_count, "cut")}</summary>
          <ul className="rows">
            {cuts.map((cut) => (
              <li key={cut.id}>
                <a className="grow" href={jobLink(cut.id)}>
                  Cut {cutNumber(video, cut)} <Status job={cut} />
                  <small>{[date(cut.created_at), ...describe(cut.options)].join(" · ")}</small>
                </a>
                <DeleteButton job={cut} name={`cut ${cutNumber(video, cut)} of ${name}`} />
              </li>
            ))}
          </ul>
        </details>
      )}
    </li>
  );
}

function statusLabel({ status, progress }: Job): string {
  if (progress.waiting) return STATUS_LABELS.queued;
  return status === "running" ? percent(progress.fraction) : STATUS_LABELS[status];
}

function Status({ job }: { job: Job }) {
  const edited = useHasEdits(job.id);
  return (
    <span className={`badge ${edited ? "edited" : job.status}`}>{edited ? "Edits waiting" : statusLabel(job)}</span>
  );
}
