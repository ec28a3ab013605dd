import { Pencil } from "lucide-react";

import type { EditedClip, Editor } from "./edits";

const LONGEST_CAPTION = 1000;

export function CaptionField({ clip, name, editor }: { clip: EditedClip; name: string; editor: Editor }) {
  const text = clip.caption ?? editor.original(clip)?.caption ?? "";
  return (
    // The style sheet draws an unseen copy of the text, which makes the field as tall as it needs.
    <label className="caption" data-text={text}>
      <textarea
        aria-label={`Caption of ${name}`}
        placeholder="Add a caption"
        rows={1}
        dir="auto"
        maxLength={LONGEST_CAPTION}
        value={text}
        onChange={(event) => editor.setCaption(clip, event.target.value.replace(/[\r\n]+/g, " "))}
        onKeyDown={(event) => {
          if (event.key === "Enter" && !event.nativeEvent.isComposing) event.preventDefault();
        }}
        onBlur={() => {
          // The API takes an empty caption as none given, and keeps its own. Show that now.
          if (clip.caption?.trim() === "") editor.setCaption(clip, null);
          editor.endGesture();
        }}
      />
      <Pencil />
    </label>
  );
}
