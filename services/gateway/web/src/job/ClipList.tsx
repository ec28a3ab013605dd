import { Plus } from "lucide-react";
import { useEffect, useRef } from "react";

import { covers, type JobWithResult } from "../api/types";
import { clock } from "../format";
import { ClipCard } from "./ClipCard";
import { type EditedClip, kept, overlapping } from "./clipEdits";
import type { Editor } from "./edits";
import type { Playback } from "./playback";

interface Props {
  job: JobWithResult;
  clips: EditedClip[];
  editor: Editor;
  playback: Playback;
  trimmedId: number | null;
  onTrim: (id: number | null) => void;
}

export function ClipList({ job, clips, editor, playback, trimmedId, onTrim }: Props) {
  const keptClips = kept(clips);
  const numbers = new Map(keptClips.map((clip, index) => [clip.id, index + 1]));
  const overlaps = overlapping(keptClips);
  const currentId = playback.use(({ video, timeS }) => keptClips.find((clip) => covers(clip, video, timeS))?.id);

  const list = useRef<HTMLOListElement>(null);

  // The list follows the player, unless the user is busy in it. `scrollIntoView` would move the page too.
  useEffect(() => {
    if (currentId === undefined || list.current?.matches(":hover, :focus-within")) return;
    list.current?.scrollTo({ top: list.current.querySelector<HTMLElement>("[aria-current]")?.offsetTop });
  }, [currentId]);

  return (
    <section className="panel clips" aria-label="Clips">
      <div className="heading-row">
        <h2 className="grow">Clips</h2>
        {job.status === "succeeded" && <AddButton editor={editor} playback={playback} onAdded={onTrim} />}
      </div>
      {clips.length === 0 && (
        <p className="muted empty">No clip was chosen. Try another cut, or find a moment and add it yourself.</p>
      )}
      <ol ref={list}>
        {clips.map((clip) => (
          <ClipCard
            key={clip.id}
            job={job}
            clip={clip}
            number={numbers.get(clip.id)}
            overlaps={overlaps.has(clip)}
            isFirst={clip === keptClips[0]}
            isLast={clip === keptClips.at(-1)}
            isCurrent={clip.id === currentId}
            isTrimmed={clip.id === trimmedId}
            editor={editor}
            playback={playback}
            onTrim={onTrim}
          />
        ))}
      </ol>
    </section>
  );
}

function AddButton({ editor, playback, onAdded }: Pick<Props, "editor" | "playback"> & { onAdded: Props["onTrim"] }) {
  const position = playback.use((state) => clock(state.timeS));
  return (
    <button className="button" onClick={() => onAdded(editor.add(playback.state.video, playback.state.timeS))}>
      <Plus /> Add a clip at {position}
    </button>
  );
}
