import { thumbnailUrl } from "../api/client";
import { useRested } from "../ui/rested";
import { place, tilesOf, type View } from "./view";

const REST_MS = 200;
const MOST_TILES = matchMedia("(max-width: 680px)").matches ? 8 : 14;

interface Props {
  jobId: string;
  video: number;
  durationS: number;
  view: View;
}

/** Thumbnails along the timeline. New ones are asked for once zooming and panning have rested. */
export function Filmstrip({ jobId, video, durationS, view }: Props) {
  const tiles = tilesOf(useRested(view, REST_MS), durationS, MOST_TILES);
  return (
    <div className="filmstrip">
      {tiles.map(({ startS, spanS }) => {
        const url = thumbnailUrl(jobId, video, startS + spanS / 2, spanS / 2);
        const style = { left: `${100 * place(view, startS)}%`, width: `${(100 * spanS) / view.spanS}%` };
        return <img key={url} src={url} alt="" style={style} fetchPriority="low" />;
      })}
    </div>
  );
}
