import { Scissors, Undo2 } from "lucide-react";

import { useRecut } from "../api/queries";
import { totalS } from "../api/types";
import { EVERY_FILE } from "../choices/choices";
import { count, length } from "../format";
import { ErrorNotice } from "../ui/Notice";
import { type Editor, kept, useDraft } from "./edits";

export function EditBar({ jobId, editor }: { jobId: string; editor: Editor }) {
  const draft = useDraft(jobId);
  const canUndo = editor.useCanUndo();
  const recut = useRecut(jobId, (made) => editor.markSent(made.id));
  // After "Discard" the bar stays, so that this too can be undone.
  if (!draft && !canUndo) return null;
  const clips = kept(draft?.clips ?? []);

  function state() {
    if (!draft) return ["No edits", "The clips are as in the reel"];
    if (clips.length === 0) return ["No clips are left", "Restore or add one"];
    return [`${count(clips.length, "clip")}, ${length(totalS(clips))}`, "Edits saved in this browser"];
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
        <button
          className="button primary"
          disabled={clips.length === 0 || recut.isPending}
          onClick={() => recut.mutate({ ...EVERY_FILE, clips: editor.toGiven() })}
        >
          <Scissors /> Re-cut
        </button>
      </div>
    </section>
  );
}
