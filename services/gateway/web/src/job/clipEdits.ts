/** What edits do to a list of clips. Nothing here knows of storage or the screen. */

import type { Span } from "../api/types";

const UNSEEN_OVERLAP_S = 0.1;

export interface EditedClip extends Span {
  /** The clip's index in the result. Added clips count on from there. */
  id: number;
  dropped: boolean;
  /** Null while the result's caption stands. Empty, it gives the caption back to the model. */
  caption: string | null;
}

/** One thing that the user did. */
export interface Step {
  /** The clips that it changed, as they were and as it left them. One that it added or removed lacks that side. */
  changes: { before?: EditedClip; after?: EditedClip }[];
  /** The ids in their order before it, if it changed that. */
  order?: number[];
}

export const kept = (clips: EditedClip[]) => clips.filter((clip) => !clip.dropped);

export const sameSpan = (a: Span, b: Span) => a.video === b.video && a.start_s === b.start_s && a.end_s === b.end_s;

export function overlapping(clips: EditedClip[]): Set<EditedClip> {
  const found = new Set<EditedClip>();
  let endsLast: EditedClip | undefined;
  for (const clip of clips.toSorted((a, b) => a.video - b.video || a.start_s - b.start_s)) {
    if (endsLast?.video === clip.video && clip.start_s < endsLast.end_s - UNSEEN_OVERLAP_S)
      found.add(clip).add(endsLast);
    if (endsLast?.video !== clip.video || clip.end_s > endsLast.end_s) endsLast = clip;
  }
  return found;
}

/** Past its neighbour in the reel, and so past any dropped clips between the two. */
export function moved(clips: EditedClip[], id: number, by: -1 | 1): EditedClip[] {
  const inReel = kept(clips);
  const place = inReel.findIndex((clip) => clip.id === id);
  const [clip, neighbour] = [inReel[place], inReel[place + by]];
  if (!clip || !neighbour) return clips;
  return clips.toSpliced(clips.indexOf(clip), 1).toSpliced(clips.indexOf(neighbour), 0, clip);
}

const byId = (clips: EditedClip[]) => new Map(clips.map((clip) => [clip.id, clip]));

export function stepBetween(earlier: EditedClip[], later: EditedClip[]): Step {
  const [before, after] = [byId(earlier), byId(later)];
  const changes = [...new Set([...before.keys(), ...after.keys()])]
    .map((id) => ({ before: before.get(id), after: after.get(id) }))
    .filter((change) => JSON.stringify(change.before) !== JSON.stringify(change.after));
  const order = [...before.keys()];
  const isReordered = String(order) !== String([...after.keys()].filter((id) => before.has(id)));
  return { changes, order: isReordered ? order : undefined };
}

/** Takes back this step alone. What another tab has changed since then stays. */
export function undone(clips: EditedClip[], { changes, order }: Step): EditedClip[] {
  const now = byId(clips);
  for (const { before, after } of changes) {
    const current = after && now.get(after.id);
    if (!after && before) now.set(before.id, before);
    else if (current && !before) now.delete(current.id);
    else if (current && before) {
      const fields = Object.keys(before) as (keyof EditedClip)[];
      const own = fields.filter((field) => before[field] !== after[field] && current[field] === after[field]);
      const restored = { ...current, ...Object.fromEntries(own.map((field) => [field, before[field]])) };
      if (restored.start_s < restored.end_s) now.set(current.id, restored);
    }
  }
  const places = new Map(order?.map((id, place) => [id, place]));
  const placeOf = ({ id }: EditedClip) => places.get(id) ?? places.size;
  return [...now.values()].toSorted((a, b) => placeOf(a) - placeOf(b));
}
