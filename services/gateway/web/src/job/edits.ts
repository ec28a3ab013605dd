/** Changes to a job's clips. They stay in this browser until a re-cut with them has succeeded. */

import { create } from "zustand";
import { persist } from "zustand/middleware";

import type { Clip, GivenClip, Job, JobWithResult, Span } from "../api/types";
import { clamp } from "../format";

const STORED_AS = "keyclip.edits";
const NEW_CLIP_S = 5;
const SHORTEST_CLIP_S = 0.5;
const UNSEEN_OVERLAP_S = 0.1;

export interface EditedClip extends Span {
  /** The clip's index in the result. Added clips count on from there. */
  id: number;
  dropped: boolean;
  /** Null while the result's caption stands. Empty, it gives the caption back to the model. */
  caption: string | null;
}

interface Draft {
  clips: EditedClip[];
  /** The job that is being made from exactly these clips. */
  recutId?: string;
}

const useDrafts = create<Record<string, Draft>>()(persist(() => ({}), { name: STORED_AS, version: 1, merge: stored }));

// What another tab has removed must go here too, so nothing is merged.
function stored(drafts: unknown) {
  return (drafts ?? {}) as Record<string, Draft>;
}

addEventListener("storage", ({ key }) => {
  if (key === STORED_AS) void useDrafts.persist.rehydrate();
});

export const useDraft = (jobId: string) => useDrafts((drafts) => drafts[jobId]);

export const useHasEdits = (jobId: string) => useDraft(jobId) !== undefined;

export function forgetEdits(jobId: string) {
  const { [jobId]: _forgotten, ...others } = useDrafts.getState();
  useDrafts.setState(others, true);
}

export function forgetAppliedEdits({ id, parent_id: parentId, status }: Job) {
  if (parentId && status === "succeeded" && useDrafts.getState()[parentId]?.recutId === id) forgetEdits(parentId);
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

const toTenths = (timeS: number) => Math.round(timeS * 10) / 10;

export class Editor {
  readonly unedited: EditedClip[];
  readonly #job: JobWithResult;
  readonly #history = create<EditedClip[][]>(() => []);
  /** Changes that belong to one gesture, such as a drag or typing, are undone as one. */
  #gesture: string | undefined;

  constructor(job: JobWithResult) {
    this.#job = job;
    this.unedited = job.result.clips.map(({ video, start_s, end_s }, id) => {
      return { id, video, start_s, end_s, dropped: false, caption: null };
    });
  }

  readonly useCanUndo = () => this.#history((history) => history.length > 0);

  original(clip: EditedClip): Clip | undefined {
    return this.#job.result.clips[clip.id];
  }

  durationS(video: number): number {
    return this.#job.result.videos[video]?.duration_s ?? 0;
  }

  /** Puts a clip at this time, before the first later one. Returns its id. */
  add(video: number, timeS: number): number {
    const clips = this.#clips;
    const end_s = Math.min(toTenths(timeS + NEW_CLIP_S), this.durationS(video));
    const start_s = Math.max(toTenths(end_s - NEW_CLIP_S), 0);
    const id = Math.max(-1, ...clips.map((clip) => clip.id)) + 1;
    const later = clips.findIndex((clip) => clip.video > video || (clip.video === video && clip.start_s > start_s));
    const added = { id, video, start_s, end_s, dropped: false, caption: null };
    this.#commit(clips.toSpliced(later < 0 ? clips.length : later, 0, added));
    return id;
  }

  setDropped(clip: EditedClip, dropped: boolean) {
    this.#change(clip, { dropped });
  }

  setCaption(clip: EditedClip, text: string | null) {
    this.#change(clip, { caption: text === (this.original(clip)?.caption ?? "") ? null : text }, `caption ${clip.id}`);
  }

  /** Takes back the user's words, whether they were typed now or in an earlier cut. */
  withdrawCaption(clip: EditedClip) {
    const caption = this.original(clip)?.own_caption ? "" : null;
    if (caption !== clip.caption) this.#change(clip, { caption }, `caption ${clip.id}`);
    this.endGesture();
  }

  /** The user's words for this clip, if it has any. */
  ownCaption(clip: EditedClip): string | null {
    const original = this.original(clip);
    return (clip.caption ?? (original?.own_caption ? original.caption : null))?.trim() || null;
  }

  /** The times that an edge can be dragged to. */
  limitsS(clip: EditedClip, edge: "start_s" | "end_s"): [number, number] {
    const lastS = this.durationS(clip.video);
    return edge === "start_s"
      ? [0, Math.max(clip.end_s - SHORTEST_CLIP_S, 0)]
      : [Math.min(clip.start_s + SHORTEST_CLIP_S, lastS), lastS];
  }

  trim(clip: EditedClip, edge: "start_s" | "end_s", timeS: number): number {
    const trimmedS = clamp(toTenths(timeS), ...this.limitsS(clip, edge));
    this.#change(clip, { [edge]: trimmedS }, `${edge} ${clip.id}`);
    return trimmedS;
  }

  /** The times that can be typed for an edge, wherever the other one is. */
  typedLimitsS(clip: EditedClip, edge: "start_s" | "end_s"): [number, number] {
    return this.limitsS({ ...clip, start_s: 0, end_s: this.durationS(clip.video) }, edge);
  }

  /** An edge that is put past the other one takes it along, so the two can be typed in either order. */
  place(clip: EditedClip, edge: "start_s" | "end_s", timeS: number) {
    const placedS = clamp(toTenths(timeS), ...this.typedLimitsS(clip, edge));
    const placed = { ...clip, [edge]: placedS };
    const lengthS = clip.end_s - clip.start_s;
    if (toTenths(placed.end_s - placed.start_s) < SHORTEST_CLIP_S) {
      const passed = placed.end_s <= placed.start_s;
      const keptS = Math.max(passed ? lengthS : 0, SHORTEST_CLIP_S);
      if (edge === "start_s") placed.end_s = Math.min(toTenths(placedS + keptS), this.durationS(clip.video));
      else placed.start_s = Math.max(toTenths(placedS - keptS), 0);
    }
    this.#change(clip, placed);
  }

  move(clip: EditedClip, by: -1 | 1) {
    const index = this.#clips.findIndex(({ id }) => id === clip.id);
    this.#commit(this.#clips.toSpliced(index, 1).toSpliced(index + by, 0, clip));
  }

  endGesture() {
    this.#gesture = undefined;
  }

  discard() {
    this.#commit(this.unedited);
  }

  undo() {
    const history = this.#history.getState();
    this.#history.setState(history.slice(0, -1), true);
    this.endGesture();
    this.#store(history.at(-1) ?? this.#clips);
  }

  /** For the API. The user's words go along with their clip, wherever it has moved. The model's never do. */
  toGiven(): GivenClip[] {
    return kept(this.#clips).map((clip) => {
      const { video, start_s, end_s } = clip;
      return {
        video,
        start_s,
        end_s,
        caption: this.ownCaption(clip) ?? (this.original(clip)?.own_caption ? "" : null),
      };
    });
  }

  markSent(recutId: string) {
    useDrafts.setState({ [this.#job.id]: { clips: this.#clips, recutId } });
  }

  get #clips(): EditedClip[] {
    return useDrafts.getState()[this.#job.id]?.clips ?? this.unedited;
  }

  #change({ id }: EditedClip, change: Partial<EditedClip>, gesture?: string) {
    this.#commit(
      this.#clips.map((clip) => (clip.id === id ? { ...clip, ...change } : clip)),
      gesture,
    );
  }

  #commit(clips: EditedClip[], gesture?: string) {
    if (!gesture || gesture !== this.#gesture) this.#history.setState((history) => [...history, this.#clips], true);
    this.#gesture = gesture;
    this.#store(clips);
  }

  #store(clips: EditedClip[]) {
    if (JSON.stringify(clips) === JSON.stringify(this.unedited)) forgetEdits(this.#job.id);
    else useDrafts.setState({ [this.#job.id]: { clips } });
  }
}
