/** The parts of the API's documents that the page reads. docs/api.md describes them. */

export interface Span {
  video: number;
  start_s: number;
  end_s: number;
}

export interface GivenClip extends Span {
  /** The user's words. Null keeps what they wrote for this stretch before, and "" withdraws that. */
  caption: string | null;
}

export interface Options {
  preset: "highlights" | "events";
  duration: string | null;
  max_clips: number | null;
  min_clip: number | null;
  max_clip: number | null;
  captions: boolean;
  beam_width: number;
  transcribe: boolean;
  language: string | null;
  audio_track: number | null;
  order: "recorded" | "given";
  query: string | null;
  clips: GivenClip[] | null;
  reel: boolean;
  export: string;
}

export interface Video {
  name: string;
  duration_s: number;
  /** 0 for a sound-only file. */
  width: number;
  height: number;
  scores: number[];
}

export interface Clip extends Span {
  reason: string;
  keyframe: { time_s: number; path: string } | null;
  caption: string | null;
  own_caption: boolean;
  speech: string | null;
  reel_start_s: number | null;
  reel_end_s: number | null;
}

export interface Summary {
  videos: Video[];
  clips: Clip[];
  text: string;
  warnings: string[];
  files: string[];
}

export interface Job {
  id: string;
  parent_id: string | null;
  name: string;
  status: "queued" | "running" | "succeeded" | "failed" | "canceled";
  options: Options;
  progress: { stage: string; fraction: number; waiting: string | null };
  result: Summary | null;
  error: { code: string; detail: string } | null;
  created_at: string;
}

export type JobWithResult = Job & { result: Summary };

export interface JobsPage {
  jobs: Job[];
  next_cursor: string | null;
}

export const isActive = (job: Job) => job.status === "queued" || job.status === "running";

export const totalS = (spans: Span[]) => spans.reduce((sum, span) => sum + span.end_s - span.start_s, 0);

export const covers = (span: Span, video: number, timeS: number) =>
  span.video === video && span.start_s <= timeS && timeS < span.end_s;
