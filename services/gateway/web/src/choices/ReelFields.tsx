import { Music, X } from "lucide-react";
import { type ReactNode, useState } from "react";

import { Chips } from "../ui/Chips";
import { IconButton } from "../ui/IconButton";
import { type Choices, SHAPES, SOUNDS } from "./choices";

interface Props {
  choices: Choices;
  onChange: (change: Partial<Choices>) => void;
  /** Shows what the chosen shape does to the clips. */
  cropPreview?: ReactNode;
}

export function ReelFields({ choices, onChange, cropPreview }: Props) {
  const { shape, burnsSubtitles, sound, music } = choices;
  const [startsOpen] = useState(shape !== "source" || burnsSubtitles || sound !== "levelled" || music !== null);
  return (
    <details className="more" open={startsOpen}>
      <summary>Shape, subtitles and music</summary>
      <div className="stack">
        <Chips legend="Shape" labels={SHAPES} value={shape} onChange={(chosen) => onChange({ shape: chosen })} />
        {cropPreview}
        <label className="check">
          <input
            type="checkbox"
            checked={burnsSubtitles}
            onChange={(event) => onChange({ burnsSubtitles: event.target.checked })}
          />
          Draw what is said into the picture
        </label>
        <Chips legend="Own sound" labels={SOUNDS} value={sound} onChange={(chosen) => onChange({ sound: chosen })} />
        <div className="actions">
          <label className="button file">
            <Music /> {music ? "Other music" : "Add music"}
            <input
              type="file"
              className="unseen"
              accept="audio/*,video/*"
              onChange={(event) => {
                onChange({ music: event.target.files?.[0] ?? music });
                event.target.value = "";
              }}
            />
          </label>
          {music && (
            <>
              <span>{typeof music === "string" ? music : music.name}</span>
              <IconButton icon={X} label="Remove the music" onClick={() => onChange({ music: null })} />
            </>
          )}
        </div>
      </div>
    </details>
  );
}
