/** Makes the cut that has the user's edits in it. A download that was asked for starts once that is ready. */

import { useRef } from "react";

import { fileUrl } from "../api/client";
import { useRecut } from "../api/queries";
import type { GivenSentence, JobWithResult } from "../api/types";
import { EVERY_FILE } from "../choices/choices";
import { kept } from "./clipEdits";
import { Editor, useDraft } from "./edits";
import { hasFile, saveAs } from "./files";
import { refusedTimeField } from "./TimeField";

/** The path of a file, by the id of the job that is making it. */
const wantedFiles = new Map<string, string>();

export function useApplyEdits(job: JobWithResult) {
  const draft = useDraft(job.id);
  const wantedPath = useRef<string>(undefined);
  const recut = useRecut(job.id, (made) => {
    new Editor(job).markSent(made.id);
    if (wantedPath.current) wantedFiles.set(made.id, wantedPath.current);
  });

  function apply(path?: string) {
    const refused = refusedTimeField();
    if (refused) return refused.focus();
    wantedPath.current = path;
    recut.mutate({ ...EVERY_FILE, clips: new Editor(job).toGiven() });
  }

  /** The clips stay as they are shown, with any edits. */
  function correct(sentences: GivenSentence[]) {
    const clips = new Editor(job).toGiven();
    recut.mutate({ ...EVERY_FILE, sentences, ...(clips.length ? { clips } : {}) });
  }
  return {
    apply,
    correct,
    isPending: recut.isPending,
    error: recut.error,
    disabled: kept(draft?.clips ?? []).length === 0 || recut.isPending,
  };
}

export function downloadWantedFile(job: JobWithResult) {
  const path = wantedFiles.get(job.id);
  if (!path || !hasFile(job, path)) return;
  wantedFiles.delete(job.id);
  Object.assign(document.createElement("a"), { href: fileUrl(job.id, path), download: saveAs(job, path) }).click();
}
