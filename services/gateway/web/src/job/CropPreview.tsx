import { useState } from "react";

import { fileUrl } from "../api/client";
import { useCrop } from "../api/queries";
import type { Aspect, Clip, JobWithResult } from "../api/types";
import { centreAt, cropBox } from "./crop";

// Each clip is decoded and searched for its subject.
const CLIPS_AT_ONCE = 4;
const LONGEST_S = 20;

interface Props {
  job: JobWithResult;
  aspect: Aspect;
}

/** The keyframes of this cut's clips, as a reel of this shape would frame them. */
export function CropPreview({ job, aspect }: Props) {
  const [count, setCount] = useState(CLIPS_AT_ONCE);
  const clips = job.result.clips
    .map((clip, index) => ({ clip, number: index + 1 }))
    .filter(({ clip }) => clip.keyframe);
  if (!clips.length) return null;
  return (
    <>
      <ul className="crops" aria-label="How the clips are framed">
        {clips.slice(0, count).map(({ clip, number }) => (
          <Framed key={number} job={job} aspect={aspect} clip={clip} number={number} />
        ))}
      </ul>
      {clips.length > count && (
        <div className="actions">
          <button type="button" className="button" onClick={() => setCount(count + CLIPS_AT_ONCE)}>
            Show more clips
          </button>
        </div>
      )}
    </>
  );
}

function Framed({ job, aspect, clip, number }: Props & { clip: Clip; number: number }) {
  const { time_s: timeS = 0, path = "" } = clip.keyframe ?? {};
  const start_s = Math.max(clip.start_s, Math.min(timeS - LONGEST_S / 2, clip.end_s - LONGEST_S));
  const span = { video: clip.video, start_s, end_s: Math.min(clip.end_s, start_s + LONGEST_S) };
  const { data: crop, error } = useCrop(job.id, span, aspect);
  const { width = 1, height = 1 } = job.result.videos[clip.video] ?? {};
  const [across = 1, down = 1] = aspect.split(":").map(Number);
  const centre = crop ? centreAt(crop, timeS) : null;
  const box = centre === null ? null : cropBox(centre, width / height, across / down);
  const outcome = crop ? (box ? "cropped" : "shown whole") : "finding the subject…";

  return (
    <li>
      <div style={{ aspectRatio: `${width} / ${height}` }}>
        <img src={fileUrl(job.id, path)} alt="" />
        {box && (
          <div
            className="crop"
            style={Object.fromEntries(Object.entries(box).map(([side, share]) => [side, `${100 * share}%`]))}
          />
        )}
      </div>
      <small>
        Clip {number}: {error?.message ?? outcome}
      </small>
    </li>
  );
}
