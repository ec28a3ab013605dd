import { thumbnailUrl } from "../api/client";
import type { JobWithResult } from "../api/types";
import { clock, tenths } from "../format";
import { useRested } from "../ui/rested";
import type { Playback } from "./playback";

const REST_MS = 30;
// A camera's keyframes lie this close, and one of those decodes far sooner than the exact frame.
const LEEWAY_S = 2;

/** The moment that the timeline is at, until its video has come. It waits for a drag to rest, as each takes a decode. */
export function Still({ job, playback }: { job: JobWithResult; playback: Playback }) {
  const { video, timeS } = playback.use();
  const wanted = thumbnailUrl(
    job.id,
    video,
    Math.min(tenths(timeS), job.result.videos[video]?.duration_s ?? 0),
    LEEWAY_S,
  );
  const url = useRested(wanted, REST_MS);
  // A new element, so that the last moment's picture does not stay while this one loads.
  return (
    <div className="still">{url === wanted && <img key={url} src={url} alt={`The original at ${clock(timeS)}`} />}</div>
  );
}
