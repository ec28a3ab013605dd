/** Changes to a job's clips. They stay in this browser until a re-cut with them has succeeded. */

import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";

import type { Clip, GivenClip, Job, JobWithResult, Span } from "../api/types";
import { clamp, tenths } from "../format";
import { type EditedClip, kept, moved, type Step, stepBetween, undone } from "./clipEdits";

const STORED_AS = "keyclip.edits";
const NEW_CLIP_S = 5;
const SHORTEST_CLIP_S = 0.5;
const MOST_UNDO_STEPS = 100;

interface Draft {
  clips: EditedClip[];
  /** The job that is being made from exactly these clips. */
  recutId?: string;
}

const useDrafts = create<Record<string, Draft>>()(persist(() => ({}), { name: STORED_AS, version: 1, merge: stored }));

/** Each tab undoes only its own steps, also after a reload. */
const useSteps = create<Record<string, Step[]>>()(
  persist(() => ({}), { name: "keyclip.undo", version: 1, storage: createJSONStorage(() => sessionStorage) }),
);

// What another tab has removed must go here too, so nothing is merged.
function stored(drafts: unknown) {
  return (drafts ?? {}) as Record<string, Draft>;
}

addEventListener("storage", ({ key }) => {
  if (key === STORED_AS) void useDrafts.persist.rehydrate();
});

export const useDraft = (jobId: string) => useDrafts((drafts) => drafts[jobId]);

export const useHasEdits = (jobId: string) => useDraft(jobId) !== undefined;

export const useCanUndo = (jobId: string) => useSteps((steps) => !!steps[jobId]?.length);

function forgetDraft(jobId: string) {
  const { [jobId]: _forgotten, ...others } = useDrafts.getState();
  useDrafts.setState(others, true);
}

export function forgetEdits(jobId: string) {
  forgetDraft(jobId);
  const { [jobId]: _forgotten, ...others } = useSteps.getState();
  useSteps.setState(others, true);
}

export function forgetAppliedEdits({ id, parent_id: parentId, status }: Job) {
  if (parentId && status === "succeeded" && useDrafts.getState()[parentId]?.recutId === id) forgetEdits(parentId);
}

export class Editor {
  readonly unedited: EditedClip[];
  readonly #job: JobWithResult;
  /** Changes that belong to one gesture, such as a drag or typing, are undone as one. */
  #gesture: string | undefined;

  constructor(job: JobWithResult) {
    this.#job = job;
    this.unedited = job.result.clips.map(({ video, start_s, end_s }, id) => {
      return { id, video, start_s, end_s, dropped: false, caption: null };
    });
  }

  original(clip: EditedClip): Clip | undefined {
    return this.#job.result.clips[clip.id];
  }

  durationS(video: number): number {
    return this.#job.result.videos[video]?.duration_s ?? 0;
  }

  /** Puts a clip at this time. Returns its id. */
  add(video: number, timeS: number): number {
    const end_s = Math.min(tenths(timeS + NEW_CLIP_S), this.durationS(video));
    return this.addSpans([{ video, start_s: Math.max(tenths(end_s - NEW_CLIP_S), 0), end_s }]);
  }

  /** Each goes before the first later clip. Returns the last one's id. */
  addSpans(spans: Span[]): number {
    let clips = this.#clips;
    let id = Math.max(-1, ...clips.map((clip) => clip.id));
    for (const { video, start_s, end_s } of spans) {
      const later = clips.findIndex((clip) => clip.video > video || (clip.video === video && clip.start_s > start_s));
      const added = { id: ++id, video, start_s, end_s, dropped: false, caption: null };
      clips = clips.toSpliced(later < 0 ? clips.length : later, 0, added);
    }
    this.#commit(clips);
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
    const trimmedS = clamp(tenths(timeS), ...this.limitsS(clip, edge));
    this.#change(clip, { [edge]: trimmedS }, `${edge} ${clip.id}`);
    return trimmedS;
  }

  /** The times that can be typed for an edge, wherever the other one is. */
  typedLimitsS(clip: EditedClip, edge: "start_s" | "end_s"): [number, number] {
    return this.limitsS({ ...clip, start_s: 0, end_s: this.durationS(clip.video) }, edge);
  }

  /** An edge that is put past the other one takes it along, so the two can be typed in either order. */
  place(clip: EditedClip, edge: "start_s" | "end_s", timeS: number) {
    const placedS = clamp(tenths(timeS), ...this.typedLimitsS(clip, edge));
    const placed = { ...clip, [edge]: placedS };
    const lengthS = clip.end_s - clip.start_s;
    if (tenths(placed.end_s - placed.start_s) < SHORTEST_CLIP_S) {
      const passed = placed.end_s <= placed.start_s;
      const keptS = Math.max(passed ? lengthS : 0, SHORTEST_CLIP_S);
      if (edge === "start_s") placed.end_s = Math.min(tenths(placedS + keptS), this.durationS(clip.video));
      else placed.start_s = Math.max(tenths(placedS - keptS), 0);
    }
    this.#change(clip, placed);
  }

  move(clip: EditedClip, by: -1 | 1) {
    this.#commit(moved(this.#clips, clip.id, by));
  }

  endGesture() {
    this.#gesture = undefined;
  }

  discard() {
    this.#commit(this.unedited);
  }

  undo() {
    const last = this.#steps.at(-1);
    useSteps.setState({ [this.#job.id]: this.#steps.slice(0, -1) });
    this.endGesture();
    if (last) this.#store(undone(this.#clips, last));
  }

  /** For the API. The user's words go along with their clip, wherever it has moved, and the model's through a trim. */
  toGiven(): GivenClip[] {
    return kept(this.#clips).map((clip) => {
      const { video, start_s, end_s } = clip;
      const original = this.original(clip);
      const caption = this.ownCaption(clip) ?? (original?.own_caption ? "" : null);
      if (caption === null && original?.caption)
        return { video, start_s, end_s, caption: original.caption, own_caption: false };
      return { video, start_s, end_s, caption };
    });
  }

  markSent(recutId: string) {
    if (useDrafts.getState()[this.#job.id]) useDrafts.setState({ [this.#job.id]: { clips: this.#clips, recutId } });
  }

  get #clips(): EditedClip[] {
    return useDrafts.getState()[this.#job.id]?.clips ?? this.unedited;
  }

  get #steps(): Step[] {
    return useSteps.getState()[this.#job.id] ?? [];
  }

  #change({ id }: EditedClip, change: Partial<EditedClip>, gesture?: string) {
    this.#commit(
      this.#clips.map((clip) => (clip.id === id ? { ...clip, ...change } : clip)),
      gesture,
    );
  }

  #commit(clips: EditedClip[], gesture?: string) {
    const steps = [...this.#steps];
    const continued = gesture && gesture === this.#gesture ? steps.pop() : undefined;
    steps.push(stepBetween(continued ? undone(this.#clips, continued) : this.#clips, clips));
    useSteps.setState({ [this.#job.id]: steps.slice(-MOST_UNDO_STEPS) });
    this.#gesture = gesture;
    this.#store(clips);
  }

  #store(clips: EditedClip[]) {
    if (JSON.stringify(clips) === JSON.stringify(this.unedited)) forgetDraft(this.#job.id);
    else useDrafts.setState({ [this.#job.id]: { clips } });
  }
}
