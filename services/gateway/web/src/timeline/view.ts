/** The stretch of a video that the timeline shows. */

import type { Span } from "../api/types";
import { clamp } from "../format";

export interface View {
  startS: number;
  spanS: number;
}

export const NARROWEST_S = 10;
const TICK_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400];

export function within({ startS, spanS }: View, durationS: number): View {
  const fittedS = Math.min(Math.max(spanS, NARROWEST_S), durationS);
  return { startS: clamp(startS, 0, durationS - fittedS), spanS: fittedS };
}

/** From 0 at the left edge to 1 at the right. */
export const place = (view: View, timeS: number) => (timeS - view.startS) / view.spanS;

export const isInView = (view: View, timeS: number) => view.startS <= timeS && timeS <= view.startS + view.spanS;

/** `fixedS` stays where it is on the screen. */
export function zoomed(view: View, factor: number, fixedS: number): View {
  const spanS = Math.max(view.spanS / factor, NARROWEST_S);
  return { startS: fixedS - place(view, fixedS) * spanS, spanS };
}

export const centred = (timeS: number, spanS: number): View => ({ startS: timeS - spanS / 2, spanS });

/** Leaves room on both sides to drag the clip's edges outwards. */
export const around = ({ start_s, end_s }: Span) => centred((start_s + end_s) / 2, Math.max(3 * (end_s - start_s), 45));

export function ticksS({ startS, spanS }: View, most: number): number[] {
  const stepS = TICK_STEPS_S.find((step) => spanS / step <= most) ?? spanS;
  const first = Math.ceil(startS / stepS);
  return Array.from({ length: Math.floor((startS + spanS) / stepS) - first + 1 }, (_, n) => (first + n) * stepS);
}

/** Stretches that cover the view. Their length is a power of two, so that a pan or a slight zoom keeps most of them. */
export function tilesOf({ startS, spanS }: View, durationS: number, most: number): View[] {
  const stepS = 2 ** Math.ceil(Math.log2(spanS / most));
  const first = Math.floor(startS / stepS);
  const count = Math.ceil(Math.min(startS + spanS, durationS) / stepS) - first;
  const startsS = Array.from({ length: count }, (_, n) => (first + n) * stepS);
  return startsS.map((atS) => ({ startS: atS, spanS: Math.min(stepS, durationS - atS) }));
}

/** Where an arrow or paging key moves a time, or undefined for any other key. */
export function afterKey(key: string, timeS: number, stepS: number): number | undefined {
  const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 }[key];
  return steps ? timeS + steps * stepS : { Home: 0, End: Infinity }[key];
}
