/** Sends large files by tus, so that a dropped connection or a reload loses little. */

import { type DetailedError, Upload } from "tus-js-client";

/** Less is as quickly sent again. */
export const RESUMABLE_FROM_BYTES = 32 << 20;
// For two minutes. The count starts again whenever more has arrived.
const RETRY_DELAYS_MS = [0, 1000, ...Array<number>(40).fill(3000)];

interface Sending {
  key: string | null;
  signal?: AbortSignal;
  onSent: (bytes: number) => void;
  /** Makes the error to show of an answer's status and body. */
  explain: (status: number, body: string) => Error;
}

const statusOf = (error: Error) => (error as DetailedError).originalResponse?.getStatus() ?? 0;

/** Returns the upload's URL. A file that is chosen again goes on from where it had got to. */
export async function sendResumably(file: File, { key, signal, onSent, explain }: Sending): Promise<string> {
  const upload = new Upload(file, {
    endpoint: "/v1/uploads",
    headers: key ? { Authorization: `Bearer ${key}` } : {},
    metadata: { filename: file.name },
    retryDelays: RETRY_DELAYS_MS,
    onShouldRetry: (error) => [0, 409, 502, 503, 504].includes(statusOf(error)),
    onProgress: onSent,
  });
  const [earlier] = (await upload.findPreviousUploads()).toSorted(
    (a, b) => Date.parse(b.creationTime) - Date.parse(a.creationTime),
  );
  if (earlier) upload.resumeFromPreviousUpload(earlier);
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    signal?.addEventListener("abort", () => {
      upload.abort(true).catch(() => undefined); // It expires too.
      reject(explain(0, ""));
    });
    upload.options.onSuccess = () => resolve(upload.url ?? "");
    upload.options.onError = (error) =>
      reject(explain(statusOf(error), (error as DetailedError).originalResponse?.getBody() ?? ""));
    upload.start();
  });
}

/** Once a job has the files. The browser would otherwise keep their names. */
export function forgetUploads(urls: string[]) {
  for (const [name, stored] of Object.entries<string>(localStorage))
    if (name.startsWith("tus::") && urls.some((url) => stored.includes(url))) localStorage.removeItem(name);
}
