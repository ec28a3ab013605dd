/** Sends uploads one after another. They go on while the user looks at other jobs. */

import { create } from "zustand";

import { submit } from "../api/client";
import { rememberJob } from "../api/queries";
import type { Options } from "../api/types";
import { go, jobLink, openJobId } from "../route";

interface Order {
  files: File[];
  options: Partial<Options>;
}

export interface Upload extends Order {
  /** Also the Idempotency-Key, so that sending again after a lost answer makes no second job. */
  id: string;
  opensJob: boolean;
  /** Null until its turn comes. */
  sentFraction: number | null;
  error: Error | null;
  abort: AbortController;
}

export const useUploads = create<{ uploads: Upload[] }>(() => ({ uploads: [] }));

function change(id: string, changed: Partial<Upload>) {
  useUploads.setState(({ uploads }) => ({ uploads: uploads.map((u) => (u.id === id ? { ...u, ...changed } : u)) }));
}

function remove(id: string) {
  useUploads.setState(({ uploads }) => ({ uploads: uploads.filter((upload) => upload.id !== id) }));
}

const unfinished = () => useUploads.getState().uploads.filter((upload) => !upload.error);

async function sendNext() {
  const [next] = unfinished();
  if (!next || unfinished().some((upload) => upload.sentFraction !== null)) return;
  change(next.id, { sentFraction: 0 });
  try {
    const job = await submit(next.files, next.options, {
      headers: { "Idempotency-Key": next.id },
      signal: next.abort.signal,
      onSent: (sentFraction) => change(next.id, { sentFraction }),
    });
    rememberJob(job);
    remove(next.id);
    if (next.opensJob && !openJobId() && useUploads.getState().uploads.length === 0) go(jobLink(job.id));
  } catch (error) {
    change(next.id, { error: error as Error });
  }
  void sendNext();
}

export function startUploads(orders: Order[]) {
  const added = orders.map((order) => ({
    ...order,
    // Browsers withhold `randomUUID` over plain HTTP.
    id: crypto.getRandomValues(new Uint32Array(4)).join("-"),
    opensJob: orders.length === 1,
    sentFraction: null,
    error: null,
    abort: new AbortController(),
  }));
  useUploads.setState(({ uploads }) => ({ uploads: [...uploads, ...added] }));
  void sendNext();
}

export function retryUpload({ id }: Upload) {
  change(id, { error: null, sentFraction: null });
  void sendNext();
}

export function cancelUpload({ id, abort }: Upload) {
  remove(id);
  abort.abort();
}

addEventListener("beforeunload", (event) => {
  if (unfinished().length > 0) event.preventDefault();
});
