/** Short names for the API's types, which `npm run types` generates into openapi.d.ts. */

import type { components, paths } from "./openapi";

type Schemas = components["schemas"];
type RecutRequest = NonNullable<paths["/v1/jobs/{job_id}/recut"]["post"]["requestBody"]>;

export type Job = Schemas["Job"];
export type JobPage = Schemas["JobPage"];
export type Session = Schemas["Session"];
export type Summary = Schemas["Summary"];
export type Video = Schemas["SummarisedVideo"];
export type Clip = Schemas["Clip"];
export type Options = Schemas["Options"];

/** Options as they are sent, where each can be left out. */
export type GivenOptions = RecutRequest["content"]["application/json"];
export type GivenClip = NonNullable<GivenOptions["clips"]>[number];

export type Span = Pick<Clip, "video" | "start_s" | "end_s">;
export type JobWithResult = Job & { result: Summary };

export const isActive = (job: Job) => job.status === "queued" || job.status === "running";

export const totalS = (spans: Span[]) => spans.reduce((sum, span) => sum + span.end_s - span.start_s, 0);

export const covers = (span: Span, video: number, timeS: number) =>
  span.video === video && span.start_s <= timeS && timeS < span.end_s;
