import { LocateFixed } from "lucide-react";
import { useId, useState } from "react";

import { exactClock, parseClock } from "../format";
import { IconButton } from "../ui/IconButton";
import type { EditedClip, Editor } from "./edits";
import type { Playback } from "./playback";

// Times are shown in tenths, so a limit as shown can lie this far beyond the true one.
const ROUNDING_S = 0.051;

interface Props {
  clip: EditedClip;
  edge: "start_s" | "end_s";
  editor: Editor;
  playback: Playback;
}

export function TimeField({ clip, edge, editor, playback }: Props) {
  const id = useId();
  const [typed, setTyped] = useState<string | null>(null);
  const [fault, setFault] = useState("");
  const label = edge === "start_s" ? "Start" : "End";

  function apply(timeS: number | null) {
    const [leastS, mostS] = editor.limitsS(clip, edge);
    if (timeS === null) return setFault("Type a time such as 1:05.5, or seconds.");
    if (timeS < leastS - ROUNDING_S || timeS > mostS + ROUNDING_S) {
      return setFault(`The ${label.toLowerCase()} must be from ${exactClock(leastS)} to ${exactClock(mostS)}.`);
    }
    editor.trim(clip, edge, timeS);
    editor.endGesture();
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
          aria-invalid={Boolean(fault)}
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
