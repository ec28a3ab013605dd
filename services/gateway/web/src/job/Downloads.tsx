import { Download as DownloadIcon } from "lucide-react";

import type { JobWithResult, Span } from "../api/types";
import { stem } from "../format";
import { DownloadLink } from "./DownloadLink";
import { useHasEdits } from "./edits";
import { type Download, downloads, videoName } from "./files";
import { labelCsv } from "./trainingLabelsCsv";

const TRAINING = "Teach Keyclip your taste";

export function Downloads({ job, clips }: { job: JobWithResult; clips: Span[] }) {
  const hasEdits = useHasEdits(job.id);
  const { videos } = job.result;
  const labels = videos.map(({ name }, video) => ({
    group: TRAINING,
    label: "Training labels",
    note: videos.length > 1 ? videoName(job, video) : undefined,
    url: `data:text/csv,${encodeURIComponent(labelCsv(clips, video))}`,
    saveAs: `${stem(name)}.csv`,
  }));
  const all: Download[] = [...downloads(job), ...labels];

  return (
    <section className="panel stack" aria-label="Downloads">
      <h2>Downloads</h2>
      {hasEdits && <p className="muted">Choose a file, and it is re-cut with your edits before it downloads.</p>}
      {[...new Set(all.map(({ group }) => group))].map((group) => (
        <div key={group} className="field">
          <h3>{group}</h3>
          <ul className="downloads">
            {all
              .filter((download) => download.group === group)
              .map(({ label, note, ...file }, index) => (
                <li key={index}>
                  <DownloadLink job={job} file={file}>
                    <DownloadIcon />
                    <span className="grow">
                      {label} {note && <small>{note}</small>}
                    </span>
                    <span className="badge">{file.saveAs.split(".").at(-1)?.toUpperCase()}</span>
                  </DownloadLink>
                </li>
              ))}
          </ul>
          {group === TRAINING && (
            <small>
              Your clips as you have edited them. Put the file next to its video, in a folder for{" "}
              <code>keyclip train</code>.
            </small>
          )}
        </div>
      ))}
    </section>
  );
}
