import { ZoomIn, ZoomOut } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useMemo, useState } from "react";

import type { JobWithResult } from "../api/types";
import { clock } from "../format";
import type { EditedClip } from "../job/clipEdits";
import type { Editor } from "../job/edits";
import type { Playback } from "../job/playback";
import { IconButton } from "../ui/IconButton";
import { Filmstrip } from "./Filmstrip";
import { Track } from "./Track";
import { around, centred, isInView, NARROWEST_S, type View, within, zoomed } from "./view";

const WHOLE = { startS: 0, spanS: Infinity };
const ZOOM_STEP = 3;

interface Props {
  job: JobWithResult;
  clips: EditedClip[];
  /** The clip whose edges can be dragged. */
  trimmed?: EditedClip;
  editor: Editor;
  playback: Playback;
  /** Goes first in the row above the chart. */
  children: ReactNode;
}

/** The scores and clips of the video that the player is in, with zoom. */
export function Timeline({ job, clips, trimmed, editor, playback, children }: Props) {
  const index = playback.use((state) => state.video);
  const video = job.result.videos[index];
  const durationS = editor.durationS(index);
  const [wanted, setWanted] = useState<View>(WHOLE);
  const view = useMemo(() => within(wanted, durationS), [wanted, durationS]);
  const isZoomed = view.spanS < durationS;
  const changeView = useCallback(
    (change: (view: View) => View) =>
      setWanted((before) => {
        const after = change(within(before, durationS));
        return after.spanS < durationS ? after : WHOLE;
      }),
    [durationS],
  );
  const numbered = useMemo(
    () => clips.map((clip, at) => ({ ...clip, number: at + 1 })).filter((clip) => clip.video === index),
    [clips, index],
  );

  // The view closes in on a clip when its trimming begins, and must then hold still under the pointer.
  const [framedId, setFramedId] = useState(trimmed?.id);
  if (trimmed?.id !== framedId) {
    setFramedId(trimmed?.id);
    setWanted(trimmed ? around(trimmed) : WHOLE);
  }

  useEffect(
    () =>
      playback.use.subscribe(({ video, timeS, cue }, before) => {
        // It follows a jump, and a playhead that runs out of it. One that the user has panned away from stays away.
        const isFollowed = cue !== before.cue || video !== before.video || isInView(view, before.timeS);
        if (isZoomed && isFollowed && timeS !== before.timeS && !isInView(view, timeS))
          setWanted(centred(timeS, view.spanS));
      }),
    [playback, view, isZoomed],
  );

  function zoom(factor: number) {
    const { timeS } = playback.state;
    changeView((now) => zoomed(now, factor, isInView(now, timeS) ? timeS : now.startS + now.spanS / 2));
  }

  return (
    <div className="timeline">
      <div className="heading-row">
        {children}
        <Position playback={playback} durationS={durationS} />
        <small className="legend">Taller bars score higher</small>
        <IconButton icon={ZoomOut} label="Zoom out" disabled={!isZoomed} onClick={() => zoom(1 / ZOOM_STEP)} />
        <IconButton
          icon={ZoomIn}
          label="Zoom in"
          disabled={view.spanS <= NARROWEST_S}
          onClick={() => zoom(ZOOM_STEP)}
        />
      </div>
      <Track
        video={index}
        scores={video?.scores ?? []}
        clips={numbered}
        trimmed={trimmed?.video === index ? trimmed : undefined}
        view={view}
        changeView={changeView}
        editor={editor}
        playback={playback}
      >
        {video?.width ? (
          <Filmstrip key={index} jobId={job.id} video={index} durationS={video.duration_s} view={view} />
        ) : null}
      </Track>
      {isZoomed && (
        <input
          type="range"
          aria-label="Scroll the timeline"
          aria-valuetext={`${clock(view.startS)} to ${clock(view.startS + view.spanS)}`}
          max={durationS - view.spanS}
          step="any"
          value={view.startS}
          onChange={(event) => setWanted({ ...view, startS: event.target.valueAsNumber })}
        />
      )}
    </div>
  );
}

function Position({ playback, durationS }: { playback: Playback; durationS: number }) {
  const position = playback.use((state) => clock(state.timeS));
  return (
    <span className="position">
      <strong>{position}</strong> <span>/ {clock(durationS)}</span>
    </span>
  );
}
