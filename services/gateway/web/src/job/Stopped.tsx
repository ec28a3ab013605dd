import { Ban, CircleAlert } from "lucide-react";

import { useEntry, useRecut } from "../api/queries";
import { type Job, previousCut } from "../api/types";
import { HOME, jobLink } from "../route";
import { ApiText, ErrorNotice } from "../ui/Notice";

/** Another try of the same file would end the same way. */
const LASTING =
  /^(empty_file|not_a_video|still_image|no_index|playlist|undecodable|no_such_track|too_long|too_large|invalid_|transcript_mismatch)/;

/** A failed or canceled job. The server still has its video, so another try needs no upload. */
export function Stopped({ job }: { job: Job }) {
  const again = useRecut(job.id);
  const failed = job.status === "failed";
  const needsTranscript = job.error?.code === "sound_only";
  const previous = previousCut(job, useEntry(job.id).data);
  const badVideo = job.options.clips ? undefined : (job.error?.video ?? undefined);

  return (
    <section className={`panel message ${job.status}`}>
      {failed ? <CircleAlert className="emblem" /> : <Ban className="emblem" />}
      <h2>{failed ? "This could not be summarised" : "Canceled"}</h2>
      <p role="alert">
        <ApiText text={failed && job.error ? job.error.detail : "The work was stopped before it had a result."} />
      </p>
      <ErrorNotice error={again.error} />
      <div className="actions">
        <a className="button" href={previous ? jobLink(previous.id) : HOME}>
          {previous ? "Go back" : "Choose another file"}
        </a>
        {failed && job.options.audio_track && (
          <button className="button" disabled={again.isPending} onClick={() => again.mutate({ audio_track: null })}>
            Try the usual sound tracks
          </button>
        )}
        {badVideo !== undefined && (
          <button
            className="button primary"
            disabled={again.isPending}
            onClick={() => again.mutate({ without: badVideo })}
          >
            Go on without it
          </button>
        )}
        {!LASTING.test(job.error?.code ?? "") && (
          <button
            className={needsTranscript || !failed ? "button primary" : "button"}
            disabled={again.isPending}
            onClick={() => again.mutate(needsTranscript ? { transcribe: true } : {})}
          >
            {needsTranscript ? "Transcribe it" : "Try again"}
          </button>
        )}
      </div>
    </section>
  );
}
