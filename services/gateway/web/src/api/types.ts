/** Short names for the API's types, which `npm run types` generates into openapi.d.ts. */

import type { components, paths } from "./openapi";

type Schemas = components["schemas"];
type RecutRequest = NonNullable<paths["/v1/jobs/{job_id}/recut"]["post"]["requestBody"]>;

export type Job = Schemas["Job"];
export type LibraryPage = Schemas["LibraryPage"];
export type LibraryVideo = Schemas["LibraryVideo"];
export type Hit = Schemas["JobHit"];
export type Hits = Schemas["JobHits"];
export type Session = Schemas["Session"];
export type Summary = Schemas["Summary"];
export type Video = Schemas["SummarisedVideo"];
export type Clip = Schemas["Clip"];
export type Options = Schemas["Options"];
export type Aspect = NonNullable<Options["aspect"]>;
export type CropPreview = Schemas["CropPreview"];

/** Options as they are sent, where each can be left out. */
export type GivenOptions = RecutRequest["content"]["application/json"];
export type GivenClip = NonNullable<GivenOptions["clips"]>[number];
export type GivenSentence = NonNullable<GivenOptions["sentences"]>[number];
/** The page uploads music, where the API's JSON can only name the track that a job has. */
export type PageOptions = Omit<GivenOptions, "music"> & { music?: File | string | null };

/** Of transcript.json, which is a file and so not in the API's types. */
export interface Sentence {
  start_s: number;
  end_s: number;
  text: string;
  speaker?: string;
}

export type Span = Pick<Clip, "video" | "start_s" | "end_s">;
export type JobWithResult = Job & { result: Summary };

export const isActive = (job: Job) => job.status === "queued" || job.status === "running";

/** The oldest is 1. */
export const cutNumber = (video: LibraryVideo, cut: Job) =>
  video.cut_count - video.cuts.findIndex(({ id }) => id === cut.id);

/** The nearest one that this was cut from, and that can still be watched. */
export function previousCut(cut: Job, video?: LibraryVideo): Job | undefined {
  const parent = video?.cuts.find(({ id }) => id === cut.parent_id);
  return parent && parent.status !== "succeeded" ? previousCut(parent, video) : parent;
}

export const totalS = (spans: Span[]) => spans.reduce((sum, span) => sum + span.end_s - span.start_s, 0);

export const covers = (span: Span, video: number, timeS: number) =>
  span.video === video && span.start_s <= timeS && timeS < span.end_s;
