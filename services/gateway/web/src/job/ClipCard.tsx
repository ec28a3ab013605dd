import { ArrowDown, ArrowUp, AudioLines, Film, ImageDown, MoveHorizontal, Play, Undo2, X } from "lucide-react";
import { memo, useEffect, useRef } from "react";

import type { JobWithResult } from "../api/types";
import { clock, exactClock, length, tenths, wallClock } from "../format";
import { IconButton } from "../ui/IconButton";
import { CaptionField } from "./CaptionField";
import { type EditedClip, sameSpan } from "./clipEdits";
import type { Editor } from "./edits";
import { saveAs, videoName } from "./files";
import type { Playback } from "./playback";
import { keyframeUrl } from "./progress";
import { TimeField } from "./TimeField";

interface Props {
  job: JobWithResult;
  clip: EditedClip;
  /** Its place in the reel. A dropped clip has none. */
  number?: number;
  overlaps: boolean;
  isFirst: boolean;
  isLast: boolean;
  isCurrent: boolean;
  isTrimmed: boolean;
  editor: Editor;
  playback: Playback;
  onTrim: (id: number | null) => void;
}

export const ClipCard = memo(function ClipCard(props: Props) {
  const { job, clip, number, overlaps, isFirst, isLast, isCurrent, isTrimmed, editor, playback, onTrim } = props;
  const card = useRef<HTMLLIElement>(null);
  const original = editor.original(clip);
  const changed = !original || !sameSpan(clip, original);
  const { videos } = job.result;
  const video = videos[clip.video];
  const picture = keyframeUrl(job, original);
  const editable = job.status === "succeeded";
  const name = number ? `clip ${number}` : `the dropped clip at ${clock(clip.start_s)}`;

  useEffect(() => {
    if (isTrimmed) card.current?.scrollIntoView({ block: "nearest" });
  }, [isTrimmed]);

  function toggleTrimming() {
    if (!isTrimmed) playback.seek(clip.video, clip.start_s);
    onTrim(isTrimmed ? null : clip.id);
  }

  function play() {
    playback.play(clip, changed, original);
    document.querySelector(".screen")?.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  return (
    <li ref={card} className={clip.dropped ? "clip dropped" : "clip"} aria-current={isCurrent || undefined}>
      <button className="thumbnail" aria-label={`Play ${name}`} onClick={play}>
        {picture ? <img src={picture} alt="" loading="lazy" /> : video?.width ? <Film /> : <AudioLines />}
        {number && <span className="number">{number}</span>}
        <Play className="play" />
      </button>
      <div className="clip-text">
        <h3>
          {exactClock(clip.start_s)} – {exactClock(clip.end_s)}{" "}
          <small>{length(tenths(clip.end_s) - tenths(clip.start_s))}</small>
          {changed && !clip.dropped && <span className="badge edited">{original ? "Trimmed" : "Added"}</span>}
          {overlaps && (
            <span className="badge edited" title="The reel will show that part twice.">
              Overlaps another
            </span>
          )}
        </h3>
        {videos.length > 1 && <small>{videoName(job, clip.video)}</small>}
        {original?.event_s && original.clock && <time dateTime={original.clock}>{wallClock(original.clock)}</time>}
        {clip.dropped ? (
          <p className="muted">Dropped from the reel.</p>
        ) : (
          <>
            {editable ? (
              <CaptionField clip={clip} name={name} editor={editor} />
            ) : (
              <p>{original?.caption ?? (original?.keyframe && job.options.captions && <i>Caption on its way…</i>)}</p>
            )}
            {original?.speech && <blockquote dir="auto">{original.speech}</blockquote>}
            {original && <small>Why: {original.reason}</small>}
          </>
        )}
      </div>
      {editable && (
        <div className="clip-actions">
          {!clip.dropped && (
            <button
              className="button quiet"
              aria-label={`Trim ${name}`}
              aria-expanded={isTrimmed}
              onClick={toggleTrimming}
            >
              <MoveHorizontal /> Trim
            </button>
          )}
          <button
            className="button quiet"
            aria-label={`${clip.dropped ? "Restore" : "Drop"} ${name}`}
            onClick={() => editor.setDropped(clip, !clip.dropped)}
          >
            {clip.dropped ? <Undo2 /> : <X />} {clip.dropped ? "Restore" : "Drop"}
          </button>
          <span className="grow" />
          {!clip.dropped && (
            <>
              <IconButton
                icon={ArrowUp}
                label={`Move ${name} earlier`}
                disabled={isFirst}
                onClick={() => editor.move(clip, -1)}
              />
              <IconButton
                icon={ArrowDown}
                label={`Move ${name} later`}
                disabled={isLast}
                onClick={() => editor.move(clip, 1)}
              />
            </>
          )}
          {picture && !clip.dropped && (
            <a
              className="button quiet icon"
              href={picture}
              download={saveAs(job, `keyframe-${clip.id + 1}.jpg`, clip.video)}
              aria-label={`Download the keyframe of ${name}`}
              title="Download the keyframe"
            >
              <ImageDown />
            </a>
          )}
        </div>
      )}
      {isTrimmed && !clip.dropped && (
        <div className="trim">
          <TimeField clip={clip} edge="start_s" editor={editor} playback={playback} />
          <TimeField clip={clip} edge="end_s" editor={editor} playback={playback} />
          <small>Or drag the handles on the timeline.</small>
        </div>
      )}
    </li>
  );
});
