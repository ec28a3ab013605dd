/** Calls of the public API. Each failure is an `ApiError` whose message is fit to show. */

import { forgetKey, slotOf, useKey } from "./key";
import { forgetUploads, RESUMABLE_FROM_BYTES, sendResumably } from "./resumable";
import type {
  Aspect,
  CropPreview,
  Hit,
  Hits,
  Job,
  LibraryPage,
  LibraryVideo,
  PageOptions,
  Sentence,
  Session,
  Span,
} from "./types";

const NO_ANSWER = "The server does not answer. Check your connection, and that Keyclip is running.";
/** By code, where the API's own words are meant for programmers. */
const WORDING: Record<string, string> = {
  not_found: "This is no longer on the server. It may have been deleted.",
  queue_full: "The server has too much to do. Try again in a few minutes.",
};

export class ApiError extends Error {
  readonly atMs = Date.now();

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

function failure(status: number, answer: unknown, key: string | null): ApiError {
  if (status === 401 && key === useKey.getState().key) forgetKey({ refused: key !== null });
  // A proxy's error is no problem document.
  const problem = answer as { code?: string; detail?: string } | null;
  const detail = WORDING[problem?.code ?? ""] ?? problem?.detail;
  return new ApiError(detail ?? (status ? `The server answered with error ${status}.` : NO_ANSWER), status);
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
      reject(failure(status, request.response, key));
    };
    if (body === undefined || body instanceof FormData) return request.send(body);
    request.setRequestHeader("Content-Type", "application/json");
    request.send(JSON.stringify(body));
  });
}

/** A list is a field for each entry, and an empty field resets its option. */
function asForm(options: PageOptions): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(options)) {
    const entries = [value].flat() as (string | number | boolean | File | null)[];
    for (const entry of entries.length ? entries : [null])
      form.append(name, entry instanceof File ? entry : String(entry ?? ""));
  }
  return form;
}

/** A browser reports a file that it can no longer read as if the server had not answered. */
async function checkReadable(files: unknown[]) {
  for (const file of files.filter((entry) => entry instanceof File)) {
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Error(`“${file.name}” was moved, changed or deleted after you chose it. Choose it again.`);
      });
  }
}

async function sendForm(path: string, body: FormData, details: Call = {}): Promise<Job> {
  try {
    return await call("POST", path, { ...details, body });
  } catch (error) {
    const sent: FormDataEntryValue[] = [];
    if ((error as ApiError).status === 0) body.forEach((entry) => sent.push(entry));
    await checkReadable(sent);
    throw error;
  }
}

const bytesOf = (files: File[]) => files.reduce((sum, file) => sum + file.size, 0);

async function sendAhead(files: File[], { key = null, signal, onSent }: Call): Promise<string[]> {
  const urls: string[] = [];
  for (const [index, file] of files.entries()) {
    await checkReadable([file]);
    urls.push(
      await sendResumably(file, {
        key,
        signal,
        onSent: (bytes) => onSent?.((bytesOf(files.slice(0, index)) + bytes) / bytesOf(files)),
        explain: (status, body) => failure(status, body.startsWith("{") ? JSON.parse(body) : null, key),
      }),
    );
  }
  return urls;
}

export async function submit(files: File[], transcripts: (File | undefined)[], options: PageOptions, details: Call) {
  const body = asForm(options);
  for (const [index, file] of transcripts.entries()) if (file) body.append(`transcript[${index}]`, file);
  if (bytesOf(files) < RESUMABLE_FROM_BYTES) {
    for (const file of files) body.append("file", file);
    return sendForm("/jobs", body, details);
  }
  const urls = await sendAhead(files, details);
  for (const url of urls) body.append("upload", url);
  const job = await sendForm("/jobs", body, { ...details, onSent: undefined });
  forgetUploads(urls);
  return job;
}

export const withdrawSubmission = (details: Call) => call<null>("DELETE", "/submissions", details);

export const listVideos = (name: string, cursor: string) =>
  call<LibraryPage>("GET", `/library?${new URLSearchParams({ name, cursor })}`);
export const getEntry = (jobId: string) => call<LibraryVideo>("GET", `/jobs/${jobId}/library-entry`);
export const renameEntry = (jobId: string, name: string) =>
  call<LibraryVideo>("PATCH", `/jobs/${jobId}/library-entry`, { body: { name } });
export const search = (q: string, signal: AbortSignal) =>
  call<Hits>("GET", `/search?${new URLSearchParams({ q })}`, { signal });
export const cutHits = (hits: Hit[]) => call<Job>("POST", "/search/reel", { body: { hits } });

export const getSentences = async (id: string, path: string) =>
  (await call<{ sentences: Sentence[] }>("GET", `/jobs/${id}/files/${path}`)).sentences;
export const getJob = (id: string, waitS: number, signal: AbortSignal) =>
  call<Job>("GET", `/jobs/${id}?wait=${waitS}`, { signal });
export const getCrop = (id: string, { video, start_s, end_s }: Span, aspect: Aspect, signal: AbortSignal) =>
  call<CropPreview>("GET", `/jobs/${id}/videos/${video}/crop?start_s=${start_s}&end_s=${end_s}&aspect=${aspect}`, {
    signal,
  });
export const cancelJob = (id: string) => call<Job>("POST", `/jobs/${id}/cancel`);
export const deleteJob = (id: string) => call<null>("DELETE", `/jobs/${id}`);
export const recutJob = (id: string, body: PageOptions) =>
  body.music instanceof File
    ? sendForm(`/jobs/${id}/recut`, asForm(body))
    : call<Job>("POST", `/jobs/${id}/recut`, { body });

export const getSession = () => call<Session>("GET", "/session");
export const openSession = (key: string) => call<null>("POST", `/session?slot=${slotOf(key)}`, { key });
export const closeSession = (key: string) => call<null>("DELETE", `/session?slot=${slotOf(key)}`, { key });

export const fileUrl = (id: string, path: string) => `/v1/jobs/${id}/files/${path}`;
export const videoUrl = (id: string, index: number) => `/v1/jobs/${id}/videos/${index}`;
export const playableUrl = (id: string, index: number) => `${videoUrl(id, index)}/playable/index.m3u8`;
export const thumbnailUrl = (id: string, index: number, timeS: number, leewayS?: number) =>
  `${videoUrl(id, index)}/thumbnails/${Math.floor(timeS * 1000)}.jpg${leewayS === undefined ? "" : `?leeway_s=${leewayS}`}`;
