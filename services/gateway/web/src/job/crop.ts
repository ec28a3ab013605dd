/** Where a reel's crop lies in a picture. */

import type { CropPreview } from "../api/types";

/** In shares of the picture. */
export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** Null where the whole picture is shown. */
export function centreAt({ shots }: CropPreview, timeS: number): number | null {
  const { path } = shots.findLast(({ start_s }) => start_s <= timeS) ?? shots[0] ?? { path: [] };
  const before = path.findLast(({ time_s }) => time_s <= timeS) ?? path[0];
  const after = path.find(({ time_s }) => time_s > timeS) ?? before;
  if (!before || !after || before === after) return before?.centre ?? null;
  return before.centre + ((after.centre - before.centre) * (timeS - before.time_s)) / (after.time_s - before.time_s);
}

/** Both ratios are of width to height. */
export function cropBox(centre: number, pictureRatio: number, reelRatio: number): Box {
  const [width, height] = [Math.min(reelRatio / pictureRatio, 1), Math.min(pictureRatio / reelRatio, 1)];
  const start = (length: number) => Math.max(Math.min(centre - length / 2, 1 - length), 0);
  return { left: start(width), top: start(height), width, height };
}
