import { Ban, CircleAlert } from "lucide-react";

import { useRecut } from "../api/queries";
import type { Job } from "../api/types";
import { HOME, jobLink } from "../route";
import { ApiText, ErrorNotice } from "../ui/Notice";

/** A failed or canceled job. The server still has its video, so another try needs no upload. */
export function Stopped({ job }: { job: Job }) {
  const again = useRecut(job.id);
  const failed = job.status === "failed";
  const needsTranscript = job.error?.code === "sound_only";

  return (
    <section className={`panel message ${job.status}`}>
      {failed ? <CircleAlert className="emblem" /> : <Ban className="emblem" />}
      <h2>{failed ? "This could not be summarised" : "Canceled"}</h2>
      <p role="alert">
        <ApiText text={failed && job.error ? job.error.detail : "The work was stopped before it had a result."} />
      </p>
      <ErrorNotice error={again.error} />
      <div className="actions">
        <a className="button" href={job.parent_id ? jobLink(job.parent_id) : HOME}>
          {job.parent_id ? "Go back" : "Choose another file"}
        </a>
        {failed && job.options.audio_track && (
          <button className="button" disabled={again.isPending} onClick={() => again.mutate({ audio_track: null })}>
            Try the usual sound tracks
          </button>
        )}
        <button
          className={needsTranscript || !failed ? "button primary" : "button"}
          disabled={again.isPending}
          onClick={() => again.mutate(needsTranscript ? { transcribe: true } : {})}
        >
          {needsTranscript ? "Transcribe it" : "Try again"}
        </button>
      </div>
    </section>
  );
}
