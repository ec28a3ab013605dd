/** Calls of the public API. Each failure is an `ApiError` whose message is fit to show. */

import { forgetKey, slotOf, useKey } from "./key";
import type { GivenOptions, Job, JobPage, Session } from "./types";

const JOBS_PER_PAGE = 10;
const NO_ANSWER = "The server does not answer. Check your connection, and that Keyclip is running.";

export class ApiError extends Error {
  /** `status` is 0 where no answer came. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }

  get mayPass() {
    return this.status === 0 || this.status >= 500;
  }
}

interface Call {
  body?: FormData | object;
  key?: string | null;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  onSent?: (fraction: number) => void;
}

/** Built on XMLHttpRequest, because `fetch` reports no upload progress. */
function call<Answer>(method: string, path: string, details: Call = {}): Promise<Answer> {
  const { body, key = useKey.getState().key, headers, signal, onSent } = details;
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, `/v1${path}`);
    request.responseType = "json";
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    for (const [name, value] of Object.entries(headers ?? {})) request.setRequestHeader(name, value);
    signal?.addEventListener("abort", () => request.abort());
    request.upload.onprogress = (sent) => onSent?.(sent.loaded / sent.total);
    request.onloadend = () => {
      const { status } = request;
      if (status >= 200 && status < 300) return resolve(request.response as Answer);
      if (status === 401 && key === useKey.getState().key) forgetKey({ refused: key !== null });
      // A proxy's error is no problem document.
      const detail = (request.response as { detail?: string } | null)?.detail;
      reject(new ApiError(detail ?? (status ? `The server answered with error ${status}.` : NO_ANSWER), status));
    };
    if (body === undefined || body instanceof FormData) return request.send(body);
    request.setRequestHeader("Content-Type", "application/json");
    request.send(JSON.stringify(body));
  });
}

export function submit(
  files: File[],
  transcripts: (File | undefined)[],
  options: GivenOptions,
  details: Call,
): Promise<Job> {
  const body = new FormData();
  for (const [name, value] of Object.entries(options)) if (typeof value !== "object") body.append(name, String(value));
  for (const file of files) body.append("file", file);
  for (const [index, file] of transcripts.entries()) if (file) body.append(`transcript[${index}]`, file);
  return call("POST", "/jobs", { ...details, body });
}

export const withdrawSubmission = (details: Call) => call<null>("DELETE", "/submissions", details);

export const listJobs = (cursor: string) =>
  call<JobPage>("GET", `/jobs?limit=${JOBS_PER_PAGE}&cursor=${encodeURIComponent(cursor)}`);
export const getJob = (id: string, waitS: number, signal: AbortSignal) =>
  call<Job>("GET", `/jobs/${id}?wait=${waitS}`, { signal });
export const cancelJob = (id: string) => call<Job>("POST", `/jobs/${id}/cancel`);
export const deleteJob = (id: string) => call<null>("DELETE", `/jobs/${id}`);
export const recutJob = (id: string, body: GivenOptions) => call<Job>("POST", `/jobs/${id}/recut`, { body });

export const getSession = () => call<Session>("GET", "/session");
export const openSession = (key: string) => call<null>("POST", `/session?slot=${slotOf(key)}`, { key });
export const closeSession = (key: string) => call<null>("DELETE", `/session?slot=${slotOf(key)}`, { key });

export const fileUrl = (id: string, path: string) => `/v1/jobs/${id}/files/${path}`;
export const videoUrl = (id: string, index: number) => `/v1/jobs/${id}/videos/${index}`;
