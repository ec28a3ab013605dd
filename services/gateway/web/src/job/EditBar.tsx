import { Scissors, Undo2 } from "lucide-react";

import { type JobWithResult, totalS } from "../api/types";
import { count, length } from "../format";
import { ErrorNotice } from "../ui/Notice";
import { useApplyEdits } from "./applyEdits";
import { kept } from "./clipEdits";
import { type Editor, useCanUndo, useDraft } from "./edits";

export function EditBar({ job, editor }: { job: JobWithResult; editor: Editor }) {
  const draft = useDraft(job.id);
  const canUndo = useCanUndo(job.id);
  const recut = useApplyEdits(job);
  // After "Discard" the bar stays, so that this too can be undone.
  if (!draft && !canUndo) return null;
  const clips = kept(draft?.clips ?? []);

  function state() {
    if (!draft) return ["No edits", "The clips are as in the reel"];
    if (clips.length === 0) return ["No clips are left", "Restore or add one"];
    return [`${count(clips.length, "clip")}, ${length(totalS(clips))}`, "Re-cut to put your edits in the reel"];
  }
  const [headline, note] = state();

  return (
    <section className="edit-bar" aria-label="Your edits">
      <ErrorNotice error={recut.error} />
      <p className="grow" role="status">
        <strong>{headline}</strong> <small>{note}</small>
      </p>
      <div className="actions">
        <button className="button quiet" aria-disabled={!canUndo} onClick={() => editor.undo()}>
          <Undo2 /> Undo
        </button>
        <button className="button quiet" aria-disabled={!draft} onClick={() => draft && editor.discard()}>
          Discard
        </button>
        <button className="button primary" disabled={recut.disabled} onClick={() => recut.apply()}>
          <Scissors /> Re-cut
        </button>
      </div>
    </section>
  );
}
