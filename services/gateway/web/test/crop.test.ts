import assert from "node:assert/strict";
import { test } from "node:test";

import { centreAt, cropBox } from "../src/job/crop.ts";

const moving = [
  { time_s: 1, centre: 0.25 },
  { time_s: 3, centre: 0.75 },
];
const preview = {
  shots: [
    { start_s: 0.5, path: moving },
    { start_s: 4, path: [] },
  ],
};

await test("the crop moves evenly along its path, holds at both ends, and ends with its shot", () => {
  assert.deepEqual(
    [0, 1, 2, 3.5, 4].map((timeS) => centreAt(preview, timeS)),
    [0.25, 0.25, 0.5, 0.75, null],
  );
  assert.equal(centreAt({ shots: [] }, 1), null);
});

await test("the crop stays inside the picture, on whichever side is too long", () => {
  assert.deepEqual(cropBox(0.9, 2, 1), { left: 0.5, top: 0, width: 0.5, height: 1 });
  assert.deepEqual(cropBox(0.5, 0.5, 1), { left: 0, top: 0.25, width: 1, height: 0.5 });
});
