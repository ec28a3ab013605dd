import { LocateFixed } from "lucide-react";
import { useId, useState } from "react";

import { exactClock, parseClock } from "../format";
import { IconButton } from "../ui/IconButton";
import type { EditedClip } from "./clipEdits";
import type { Editor } from "./edits";
import type { Playback } from "./playback";

// Times are shown in tenths, so a limit as shown can lie this far beyond the true one.
const ROUNDING_S = 0.051;

interface Props {
  clip: EditedClip;
  edge: "start_s" | "end_s";
  editor: Editor;
  playback: Playback;
}

/** A field that shows another time than its clip has. */
export const refusedTimeField = () => document.querySelector<HTMLElement>('.trim [aria-invalid="true"]');

export function TimeField({ clip, edge, editor, playback }: Props) {
  const id = useId();
  const [typed, setTyped] = useState<string | null>(null);
  const [fault, setFault] = useState("");
  const label = edge === "start_s" ? "Start" : "End";

  // A time that is set in another way, as by a handle or Undo, replaces what was typed.
  const [shownS, setShownS] = useState(clip[edge]);
  if (shownS !== clip[edge]) {
    setShownS(clip[edge]);
    setTyped(null);
    setFault("");
  }

  function apply(timeS: number | null) {
    const [leastS, mostS] = editor.typedLimitsS(clip, edge);
    if (timeS === null) return setFault("Type a time such as 1:05.5, or seconds.");
    if (timeS < leastS - ROUNDING_S || timeS > mostS + ROUNDING_S) {
      return setFault(`The ${label.toLowerCase()} must be from ${exactClock(leastS)} to ${exactClock(mostS)}.`);
    }
    editor.place(clip, edge, timeS);
    setTyped(null);
    setFault("");
  }
  const applyTyped = () => typed !== null && apply(parseClock(typed));

  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <div className="amount">
        <input
          id={id}
          type="text"
          autoComplete="off"
          aria-invalid={Boolean(fault) && typed !== null}
          aria-describedby={`${id}-fault`}
          value={typed ?? exactClock(clip[edge])}
          onChange={(event) => setTyped(event.target.value)}
          onBlur={applyTyped}
          onKeyDown={(event) => event.key === "Enter" && applyTyped()}
        />
        <IconButton
          icon={LocateFixed}
          label={`${label} where the player is`}
          onClick={() =>
            playback.state.video === clip.video
              ? apply(playback.state.timeS)
              : setFault("The player is in another video.")
          }
        />
      </div>
      <small id={`${id}-fault`} className="fault" role="alert">
        {fault}
      </small>
    </div>
  );
}
