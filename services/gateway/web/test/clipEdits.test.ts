import assert from "node:assert/strict";
import { test } from "node:test";

import { type EditedClip, kept, moved, overlapping, stepBetween, undone } from "../src/job/clipEdits.ts";

const clip = (id: number, change = {}): EditedClip => {
  return { id, video: 0, start_s: 10 * id, end_s: 10 * id + 5, dropped: false, caption: null, ...change };
};
const ids = (clips: EditedClip[]) => clips.map(({ id }) => id);
const changed = (clips: EditedClip[], id: number, change: object) =>
  clips.map((own) => (own.id === id ? { ...own, ...change } : own));

void test("a clip moves past its neighbour in the reel, however many dropped ones lie between", () => {
  const clips = [clip(0), clip(1, { dropped: true }), clip(2, { dropped: true }), clip(3)];
  assert.deepEqual(ids(kept(moved(clips, 0, 1))), [3, 0]);
  assert.deepEqual(ids(kept(moved(clips, 3, -1))), [3, 0]);
  assert.equal(moved(clips, 3, 1), clips);
});

void test("clips overlap only within one video, and by more than can be seen", () => {
  const clips = [clip(0, { end_s: 30 }), clip(1, { video: 1 }), clip(2), clip(3, { start_s: 29.95 })];
  assert.deepEqual(ids([...overlapping(clips)]), [2, 0]);
});

void test("undoing keeps what another tab did meanwhile", () => {
  const start = [clip(0), clip(1)];
  const mine = changed(start, 0, { end_s: 7, dropped: true });
  const theirs = [...changed(changed(mine, 0, { caption: "Theirs", end_s: 8 }), 1, { dropped: true }), clip(2)];
  assert.deepEqual(undone(theirs, stepBetween(start, mine)), [
    clip(0, { caption: "Theirs", end_s: 8 }),
    clip(1, { dropped: true }),
    clip(2),
  ]);
});

void test("any chain of edits is undone step by step, also after a reload", () => {
  let seed = 1;
  const random = (count: number) => (seed = (seed * 48271) % 2147483647) % count;
  const start = [0, 1, 2, 3].map((id) => clip(id));
  const states = [start];
  for (let number = 4; number < 300; number++) {
    const clips = states.at(-1) ?? start;
    const id = clips[random(clips.length)]?.id ?? 0;
    const edits = [
      moved(clips, id, random(2) ? 1 : -1),
      changed(clips, id, { dropped: random(2) === 0, caption: String(number) }),
      clips.toSpliced(random(clips.length), 0, clip(number)),
      random(8) ? clips : start,
    ];
    states.push(edits[random(edits.length)] ?? clips);
  }
  for (const [number, after] of states.slice(1).entries()) {
    const before = states[number] ?? [];
    assert.deepEqual(undone(after, JSON.parse(JSON.stringify(stepBetween(before, after)))), before);
  }
});
