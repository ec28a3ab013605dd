/** Paints scores, clips and the ruler. It draws a bar per few pixels, however many seconds lie under it. */

import type { Span } from "../api/types";
import { clock } from "../format";
import { place, ticksS, type View } from "./view";

const CLIP_BAND_PX = 20;
const RULER_PX = 20;
const NARROWEST_BAR_PX = 3;
const NARROWEST_CLIP_PX = 3;
const DIGIT_PX = 7;
const TICK_SPACING_PX = 80;

export type NumberedSpan = Span & { number: number };

export function draw(canvas: HTMLCanvasElement, view: View, scores: number[], clips: NumberedSpan[]) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pen = canvas.getContext("2d");
  if (!pen || !width) return;
  const style = getComputedStyle(canvas);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);
  const x = (timeS: number) => place(view, timeS) * width;
  const floor = height - RULER_PX;

  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `600 11px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  pen.textAlign = "center";

  const bands = clips
    .map((clip) => ({
      ...clip,
      left: x(clip.start_s),
      wide: Math.max(x(clip.end_s) - x(clip.start_s), NARROWEST_CLIP_PX),
    }))
    .filter(({ left, wide }) => left < width && left + wide > 0);

  pen.fillStyle = colour("bar");
  drawBars(pen, view, scores, width, floor);
  // A clip tints the bars in it, and then the room behind them.
  for (const [mode, tint] of [
    ["source-atop", "accent"],
    ["destination-over", "accent-soft"],
  ] as const) {
    pen.globalCompositeOperation = mode;
    pen.fillStyle = colour(tint);
    for (const { left, wide } of bands) pen.fillRect(left, 0, wide, floor);
  }
  pen.globalCompositeOperation = "source-over";

  const [bandColour, numberColour] = [colour("accent"), colour("on-accent")];
  for (const { left, wide, number } of bands) {
    pen.fillStyle = bandColour;
    pen.fillRect(left, 0, Math.max(wide - 1, NARROWEST_CLIP_PX), CLIP_BAND_PX - 4);
    pen.fillStyle = numberColour;
    const middle = (Math.max(left, 0) + Math.min(left + wide, width)) / 2;
    if (String(number).length * DIGIT_PX + 3 < wide) pen.fillText(String(number), middle, CLIP_BAND_PX / 2 - 1);
  }

  pen.fillStyle = colour("muted");
  pen.textAlign = "left";
  for (const timeS of ticksS(view, width / TICK_SPACING_PX)) {
    const label = clock(timeS);
    pen.fillRect(x(timeS), floor, 1, 6);
    if (x(timeS) + pen.measureText(label).width + 4 < width)
      pen.fillText(label, x(timeS) + 4, floor + RULER_PX / 2 + 1);
  }
}

/** Each bar shows the best of its seconds, so that a short peak stays visible. */
function drawBars(pen: CanvasRenderingContext2D, view: View, scores: number[], width: number, floor: number) {
  const barS = Math.ceil((NARROWEST_BAR_PX * view.spanS) / width);
  const barPx = (barS / view.spanS) * width;
  const endS = Math.min(view.startS + view.spanS, scores.length);
  // Bars lie on a fixed grid of seconds, so they keep their heights while the view moves.
  for (let firstS = Math.floor(view.startS / barS) * barS; firstS < endS; firstS += barS) {
    let best = 0;
    for (let second = firstS; second < firstS + barS; second++) best = Math.max(best, scores[second] ?? 0);
    const tall = Math.max(best * (floor - CLIP_BAND_PX), 1);
    pen.fillRect(place(view, firstS) * width, floor - tall, barPx - 1, tall);
  }
}
