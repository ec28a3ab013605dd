/** The label file that `keyclip train` reads. It holds only numbers, so a spreadsheet finds no formula in it. */

import type { Span } from "../api/types";

export function labelCsv(clips: Span[], video: number): string {
  const rows = clips
    .filter((clip) => clip.video === video)
    .toSorted((a, b) => a.start_s - b.start_s)
    // With three decimals, a spreadsheet that groups thousands by points would misread them.
    .map(({ start_s, end_s }) => `${start_s.toFixed(2)},${Math.max(end_s, start_s + 0.01).toFixed(2)}\r\n`);
  return `start,end\r\n${rows.join("")}`;
}
