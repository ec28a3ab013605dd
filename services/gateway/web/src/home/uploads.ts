/** Sends each key's uploads one after another. They go on while the user looks at other jobs. */

import { create } from "zustand";

import { submit, withdrawSubmission } from "../api/client";
import { useKey } from "../api/key";
import { mayPass, refreshJobs, rememberJob, RETRY_MS } from "../api/queries";
import type { PageOptions } from "../api/types";
import { go, jobLink, openJobId } from "../route";
import { usePicked } from "./picked";

interface Order {
  files: File[];
  /** For each file, its transcript if it has one. */
  transcripts: (File | undefined)[];
  options: PageOptions;
}

export interface Upload extends Order {
  /** Also the Idempotency-Key, so that sending again after a lost answer makes no second job. */
  id: string;
  /** The API key that began it. Only that key sends it, and sees it. */
  key: string | null;
  opensJob: boolean;
  /** Whether the server may have it, from this try or an earlier one. */
  begun: boolean;
  canceling: boolean;
  /** Null until its turn comes. */
  sentFraction: number | null;
  error: Error | null;
  abort: AbortController;
}

const useUploads = create<{ uploads: Upload[] }>(() => ({ uploads: [] }));

function change(id: string, changed: Partial<Upload>) {
  useUploads.setState(({ uploads }) => ({ uploads: uploads.map((u) => (u.id === id ? { ...u, ...changed } : u)) }));
}

function remove(id: string) {
  useUploads.setState(({ uploads }) => ({ uploads: uploads.filter((upload) => upload.id !== id) }));
}

const isUnfinished = (upload: Upload) => !upload.error || upload.canceling;

const uploadsOf = (key: string | null) => useUploads.getState().uploads.filter((upload) => upload.key === key);

const requestOf = ({ id, key }: Upload) => ({ key, headers: { "Idempotency-Key": id } });

export function useOwnUploads(): Upload[] {
  const key = useKey((state) => state.key);
  return useUploads((state) => state.uploads).filter((upload) => upload.key === key);
}

export const useUnfinishedCount = () => useUploads((state) => state.uploads.filter(isUnfinished).length);

/** With the next files, or with the library. */
const isBusyAtHome = () =>
  usePicked.getState().files.length > 0 || scrollY > 0 || !!document.activeElement?.closest("search, .card, .filter");

async function sendNext(key: string | null) {
  const queue = uploadsOf(key).filter((upload) => !upload.error && !upload.canceling);
  const [next] = queue;
  if (!next || queue.some((upload) => upload.sentFraction !== null)) return;
  change(next.id, { sentFraction: 0, begun: true });
  try {
    const job = await submit(next.files, next.transcripts, next.options, {
      ...requestOf(next),
      signal: next.abort.signal,
      onSent: (sentFraction) => change(next.id, { sentFraction }),
    });
    remove(next.id);
    if (key === useKey.getState().key) {
      rememberJob(job);
      if (next.opensJob && !openJobId() && !isBusyAtHome() && uploadsOf(key).length === 0) go(jobLink(job.id));
    }
  } catch (error) {
    change(next.id, { error: error as Error });
  }
  void sendNext(key);
}

export function startUploads(orders: Order[]) {
  const { key } = useKey.getState();
  const added = orders.map((order) => ({
    ...order,
    // Browsers withhold `randomUUID` over plain HTTP.
    id: crypto.getRandomValues(new Uint32Array(4)).join("-"),
    key,
    opensJob: orders.length === 1,
    begun: false,
    canceling: false,
    sentFraction: null,
    error: null,
    abort: new AbortController(),
  }));
  useUploads.setState(({ uploads }) => ({ uploads: [...uploads, ...added] }));
  void sendNext(key);
}

export function retryUpload({ id, key }: Upload) {
  change(id, { error: null, sentFraction: null });
  void sendNext(key);
}

export async function cancelUpload(upload: Upload) {
  change(upload.id, { canceling: true });
  upload.abort.abort();
  try {
    // Breaking off is not enough: once the last byte has left, the server makes the job.
    if (upload.begun) await withdrawSubmission(requestOf(upload));
  } catch (error) {
    if (mayPass(error)) return void setTimeout(() => void cancelUpload(upload), RETRY_MS);
  }
  remove(upload.id);
  await refreshJobs();
}

addEventListener("beforeunload", (event) => {
  if (useUploads.getState().uploads.some(isUnfinished)) event.preventDefault();
});
