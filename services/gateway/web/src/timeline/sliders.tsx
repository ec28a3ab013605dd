/** What can be moved along the track, by pointer or keyboard. */

import { type KeyboardEvent, type PointerEvent, useRef } from "react";

import { clamp, clock, exactClock } from "../format";
import type { EditedClip } from "../job/clipEdits";
import type { Editor } from "../job/edits";
import type { Playback } from "../job/playback";
import { afterKey, isInView, place, type View } from "./view";

const TRIM_STEP_S = 0.1;

interface Props {
  view: View;
  onSeek: (timeS: number) => void;
}

export function Playhead({ view, onSeek, durationS, playback }: Props & { durationS: number; playback: Playback }) {
  const timeS = playback.use((state) => state.timeS);
  const follow = (event: PointerEvent) => isCaptured(event) && onSeek(timeAt(view, event));
  return (
    <div
      className="seeker"
      role="slider"
      tabIndex={0}
      aria-label="Timeline"
      aria-valuemin={0}
      aria-valuemax={durationS}
      aria-valuenow={Math.floor(timeS)}
      aria-valuetext={`${clock(timeS)} of ${clock(durationS)}`}
      onPointerDown={(event) => {
        capture(event);
        // A finger may be on its way to scroll the page, so it counts only once it moves sideways or lifts.
        if (event.pointerType === "mouse") follow(event);
      }}
      onPointerMove={follow}
      onPointerUp={follow}
      onKeyDown={stepping(timeS, Math.ceil(view.spanS / 100), onSeek)}
    >
      <div className="playhead" style={{ translate: `${100 * place(view, timeS)}%` }} />
    </div>
  );
}

interface HandleProps extends Props {
  clip: EditedClip;
  edge: "start_s" | "end_s";
  editor: Editor;
}

export function Handle({ view, onSeek, clip, edge, editor }: HandleProps) {
  // The handle is wider than the edge that it moves, which must not jump to the pointer.
  const grabbedOffS = useRef(0);
  const [leastS, mostS] = editor.limitsS(clip, edge);
  const moveTo = (timeS: number) => onSeek(editor.trim(clip, edge, timeS));
  return (
    <div
      className="handle"
      role="slider"
      tabIndex={0}
      aria-label={edge === "start_s" ? "Start of the clip" : "End of the clip"}
      aria-valuemin={leastS}
      aria-valuemax={mostS}
      aria-valuenow={clip[edge]}
      aria-valuetext={exactClock(clip[edge])}
      hidden={!isInView(view, clip[edge])}
      style={{ left: `${100 * place(view, clip[edge])}%` }}
      onPointerDown={(event) => {
        capture(event);
        grabbedOffS.current = timeAt(view, event) - clip[edge];
      }}
      onPointerMove={(event) => isCaptured(event) && moveTo(timeAt(view, event, grabbedOffS.current))}
      onKeyDown={stepping(clip[edge], TRIM_STEP_S, moveTo)}
      onLostPointerCapture={() => editor.endGesture()}
      onBlur={() => editor.endGesture()}
    />
  );
}

function capture({ button, currentTarget, pointerId }: PointerEvent) {
  if (button === 0) currentTarget.setPointerCapture(pointerId);
}

const isCaptured = ({ currentTarget, pointerId }: PointerEvent) => currentTarget.hasPointerCapture(pointerId);

function timeAt(view: View, { currentTarget, clientX }: PointerEvent, lessS = 0): number {
  const { left, width } = (currentTarget.parentElement ?? currentTarget).getBoundingClientRect();
  return view.startS + clamp(((clientX - left) / width) * view.spanS - lessS, 0, view.spanS);
}

const stepping = (nowS: number, stepS: number, moveTo: (timeS: number) => void) => (event: KeyboardEvent) => {
  const timeS = afterKey(event.key, nowS, stepS);
  if (timeS === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  moveTo(timeS);
};
