/** The API's stages, as the steps that a user sees. */

import { fileUrl } from "../api/client";
import type { Clip, Job, Options } from "../api/types";

interface Step {
  label: string;
  stages: string[];
  applies?: (options: Options) => boolean;
}

const STEPS: Step[] = [
  { label: "Waiting to start", stages: ["queued"] },
  { label: "Analysing", stages: ["extract_features"] },
  { label: "Transcribing", stages: ["transcribe"], applies: (options) => options.transcribe !== false },
  { label: "Searching", stages: ["match"], applies: (options) => Boolean(options.query) },
  { label: "Choosing clips", stages: ["find_objects", "find_cuts", "classify", "drop", "reframe"] },
  { label: "Writing captions", stages: ["caption"], applies: (options) => options.captions },
  { label: "Cutting the reel", stages: ["render", "publish"] },
];
const STAGES = [...STEPS.flatMap((step) => step.stages), "done"];

const isPast = (job: Job, stage: string) => STAGES.indexOf(job.progress.stage) > STAGES.indexOf(stage);

export const steps = (job: Job) =>
  STEPS.filter((step) => step.applies?.(job.options) ?? true).map(({ label, stages }) => ({
    label,
    done: stages.every((stage) => isPast(job, stage)),
  }));

/** Clips are known a little before their keyframes can be read. */
export const keyframeUrl = (job: Job, clip?: Clip) =>
  clip?.keyframe && isPast(job, "drop") ? fileUrl(job.id, clip.keyframe.path) : undefined;
