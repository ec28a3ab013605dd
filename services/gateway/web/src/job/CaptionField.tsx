import { Pencil, RotateCcw } from "lucide-react";
import { useRef } from "react";

import type { EditedClip } from "./clipEdits";
import type { Editor } from "./edits";

const LONGEST_CAPTION = 1000;

export function CaptionField({ clip, name, editor }: { clip: EditedClip; name: string; editor: Editor }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const original = editor.original(clip);
  const text = clip.caption ?? original?.caption ?? "";
  const placeholder = original?.own_caption ? "The re-cut takes your words out" : "Add a caption";
  const isOwn = editor.ownCaption(clip) !== null;
  return (
    <>
      {/* The style sheet draws an unseen copy of the text, which makes the field as tall as it needs. */}
      <label className="caption" data-text={text || placeholder}>
        <textarea
          ref={field}
          aria-label={`Caption of ${name}`}
          placeholder={placeholder}
          rows={1}
          dir="auto"
          maxLength={LONGEST_CAPTION}
          value={text}
          onChange={(event) => editor.setCaption(clip, event.target.value.replace(/[\r\n]+/g, " "))}
          onKeyDown={(event) => {
            if (event.key === "Enter" && !event.nativeEvent.isComposing) event.preventDefault();
          }}
          onBlur={() => {
            if (clip.caption?.trim() === "") editor.withdrawCaption(clip);
            editor.endGesture();
          }}
        />
        <Pencil />
      </label>
      {isOwn && (
        <button
          className="button quiet"
          aria-label={`Use Keyclip's words for ${name}`}
          onClick={() => {
            editor.withdrawCaption(clip);
            field.current?.focus();
          }}
        >
          <RotateCcw /> Use Keyclip's words
        </button>
      )}
      {isOwn && original?.speech && <small>Your words title the clip. Its subtitles stay what is said:</small>}
    </>
  );
}
