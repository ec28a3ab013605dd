import { type ReactNode, useEffect, useLayoutEffect, useRef } from "react";

import { clamp } from "../format";
import type { EditedClip } from "../job/clipEdits";
import type { Editor } from "../job/edits";
import type { Playback } from "../job/playback";
import { draw, type NumberedSpan } from "./draw";
import { Handle, Playhead } from "./sliders";
import { type View, zoomed } from "./view";

const WHEEL_PX_PER_DOUBLING = 150;

interface Props {
  video: number;
  scores: number[];
  clips: NumberedSpan[];
  trimmed?: EditedClip;
  view: View;
  changeView: (change: (view: View) => View) => void;
  editor: Editor;
  playback: Playback;
  /** Goes above the chart. */
  children: ReactNode;
}

/** The chart, and over it what moves. Playing therefore never repaints the chart. */
export function Track({ video, scores, clips, trimmed, view, changeView, editor, playback, children }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const track = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const element = canvas.current;
    if (!element) return;
    const paint = () => draw(element, view, scores, clips);
    // It also reports at once, before the next frame.
    const resizing = new ResizeObserver(paint);
    const dark = matchMedia("(prefers-color-scheme: dark)");
    resizing.observe(element);
    dark.addEventListener("change", paint);
    return () => {
      resizing.disconnect();
      dark.removeEventListener("change", paint);
    };
  }, [view, scores, clips]);

  // React's own wheel handlers are passive, and could not keep the browser from zooming the page.
  useEffect(() => {
    const element = track.current;
    if (!element) return;
    const onWheel = (event: WheelEvent) => {
      const { deltaX, deltaY, clientX } = event;
      const { left, width } = element.getBoundingClientRect();
      if (event.ctrlKey || event.metaKey) {
        const factor = 2 ** (-deltaY / WHEEL_PX_PER_DOUBLING);
        changeView((now) => zoomed(now, factor, now.startS + ((clientX - left) / width) * now.spanS));
      } else if (Math.abs(deltaX) > Math.abs(deltaY)) {
        changeView((now) => ({ ...now, startS: now.startS + (deltaX / width) * now.spanS }));
      } else return;
      event.preventDefault();
    };
    element.addEventListener("wheel", onWheel, { passive: false });
    return () => element.removeEventListener("wheel", onWheel);
  }, [changeView]);

  const seek = (timeS: number) => playback.seek(video, clamp(timeS, 0, editor.durationS(video)));

  return (
    <div ref={track} className="track">
      {children}
      <canvas ref={canvas} aria-hidden />
      <Playhead view={view} durationS={editor.durationS(video)} playback={playback} onSeek={seek} />
      {trimmed &&
        (["start_s", "end_s"] as const).map((edge) => (
          <Handle key={edge} view={view} clip={trimmed} edge={edge} editor={editor} onSeek={seek} />
        ))}
    </div>
  );
}
