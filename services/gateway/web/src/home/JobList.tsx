import { ChevronLeft, ChevronRight, Film, Scissors } from "lucide-react";
import { useState } from "react";

import { useJobs } from "../api/queries";
import type { Job } from "../api/types";
import { describe } from "../choices/choices";
import { date, percent } from "../format";
import { DeleteButton } from "../job/DeleteButton";
import { useHasEdits } from "../job/edits";
import { jobLink } from "../route";
import { IconButton } from "../ui/IconButton";
import { ApiText, ErrorNotice } from "../ui/Notice";

const STATUS_LABELS = { queued: "Waiting", succeeded: "Ready", failed: "Failed", canceled: "Canceled" };

export function JobList() {
  // The API pages forwards only, so the way back is kept here.
  const [cursors, setCursors] = useState<string[]>([]);
  const { data, error, isPlaceholderData } = useJobs(cursors.at(-1) ?? "");
  if (!data) return <ErrorNotice error={error} />;
  const { jobs, next_cursor: nextCursor } = data;
  if (jobs.length === 0 && cursors.length === 0 && !nextCursor) return null;

  return (
    <section className="panel stack" aria-label="Your summaries">
      <h2>Your summaries</h2>
      <ErrorNotice error={error} />
      {jobs.length === 0 && <p className="muted">There are none on this page.</p>}
      <ul className="rows">
        {jobs.map((job) => (
          <JobRow key={job.id} job={job} />
        ))}
      </ul>
      {(nextCursor || cursors.length > 0) && (
        <nav className="pager" aria-label="Pages">
          <IconButton
            icon={ChevronLeft}
            label="Newer"
            disabled={cursors.length === 0}
            onClick={() => setCursors(cursors.slice(0, -1))}
          />
          <span aria-live="polite">Page {cursors.length + 1}</span>
          <IconButton
            icon={ChevronRight}
            label="Older"
            disabled={!nextCursor || isPlaceholderData}
            onClick={() => nextCursor && setCursors([...cursors, nextCursor])}
          />
        </nav>
      )}
    </section>
  );
}

function statusLabel({ status, progress }: Job): string {
  if (progress.waiting) return STATUS_LABELS.queued;
  return status === "running" ? percent(progress.fraction) : STATUS_LABELS[status];
}

function JobRow({ job }: { job: Job }) {
  const edited = useHasEdits(job.id);
  return (
    <li className="job-row">
      {job.parent_id ? <Scissors className="emblem" /> : <Film className="emblem" />}
      <a className="grow" href={jobLink(job.id)}>
        <strong>{job.name}</strong>
        <small>{[date(job.created_at), ...describe(job.options)].join(" · ")}</small>
        {job.progress.waiting && (
          <small>
            <ApiText text={job.progress.waiting} />
          </small>
        )}
      </a>
      <span className={`badge ${edited ? "edited" : job.status}`}>{edited ? "Edits waiting" : statusLabel(job)}</span>
      <DeleteButton job={job} />
    </li>
  );
}
