import { useState } from "react";

import type { Choices } from "./choices";
import { LANGUAGES } from "./languages";

interface Props {
  choices: Choices;
  onChange: (change: Partial<Choices>) => void;
}

/** Few need these, so they are folded away unless they are in use. */
export function SoundFields({ choices, onChange }: Props) {
  const transcribes = choices.speech !== "off";
  const [startsOpen] = useState(Boolean(choices.language || choices.vocabulary || choices.audioTrack));
  return (
    <details className="more" open={startsOpen}>
      <summary>More choices</summary>
      <div className="field-pair">
        <label className="field">
          <span>Spoken language</span>
          <select
            value={choices.language}
            disabled={!transcribes}
            onChange={(event) => onChange({ language: event.target.value })}
          >
            <option value="">Detect it</option>
            {[...LANGUAGES].map(([code, name]) => (
              <option key={code} value={code}>
                {name}
              </option>
            ))}
          </select>
          <small>
            {transcribes ? "Choose it if a transcript comes out in the wrong one." : "Only for transcribing."}
          </small>
        </label>
        <label className="field">
          <span>Names and rare words</span>
          <input
            type="text"
            maxLength={1000}
            placeholder="Verilog, Kubernetes"
            value={choices.vocabulary}
            disabled={!transcribes}
            onChange={(event) => onChange({ vocabulary: event.target.value })}
          />
          <small>Helps to spell them in the transcript.</small>
        </label>
        <label className="field">
          <span>Sound track</span>
          <input
            type="number"
            min={1}
            placeholder="Automatic"
            value={choices.audioTrack}
            onChange={(event) => onChange({ audioTrack: event.target.value })}
            // A browser cannot point out a fault in a field that is folded away.
            onInvalid={(event) => event.currentTarget.closest("details")?.setAttribute("open", "")}
          />
          <small>If a file has several, 1 is its first.</small>
        </label>
      </div>
    </details>
  );
}
