import type { ReactNode } from "react";

import { Chips } from "../ui/Chips";
import { CameraFields } from "./CameraFields";
import { type Choices, LENGTHS, SPEECH, UNITS } from "./choices";
import { ReelFields } from "./ReelFields";
import { SoundFields } from "./SoundFields";

const LENGTH_LABELS = Object.fromEntries(Object.entries(LENGTHS).map(([name, { label }]) => [name, label]));
const BEAM_WIDTHS = [2, 3, 4, 5, 6, 7, 8, 9, 10];

interface Props {
  choices: Choices;
  onChange: (choices: Choices) => void;
  /** A picture of the video, to draw zones on. */
  frameUrl?: string;
  cropPreview?: ReactNode;
}

export function ChoiceFields({ choices, onChange, frameUrl, cropPreview }: Props) {
  const set = (change: Partial<Choices>) => onChange({ ...choices, ...change });
  return (
    <>
      <div className="field">
        <Chips
          legend="Length"
          labels={LENGTH_LABELS as Record<Choices["length"], string>}
          value={choices.length}
          onChange={(length) => set({ length })}
        />
        {choices.length === "custom" && (
          <div className="amount">
            <input
              type="number"
              aria-label="Amount"
              required
              step="any"
              min={choices.unit === "s" ? 1 : 0.1}
              max={choices.unit === "%" ? 100 : undefined}
              value={choices.amount}
              onChange={(event) => set({ amount: event.target.value })}
            />
            <select
              aria-label="Unit"
              value={choices.unit}
              onChange={(event) => set({ unit: event.target.value as Choices["unit"] })}
            >
              {Object.entries(UNITS).map(([unit, label]) => (
                <option key={unit} value={unit}>
                  {label}
                </option>
              ))}
            </select>
          </div>
        )}
        <small>{LENGTHS[choices.length].hint}</small>
      </div>
      {choices.length === "events" && <CameraFields choices={choices} onChange={set} frameUrl={frameUrl} />}
      <div className="field-pair">
        <label className="field">
          <span>Look for something</span>
          <input
            type="search"
            placeholder="the red car"
            maxLength={1000}
            value={choices.query}
            onChange={(event) => set({ query: event.target.value })}
          />
          <small>Optional. Keeps only what matches, the best first.</small>
        </label>
        <label className="field">
          <span>Captions</span>
          <select value={choices.beamWidth} onChange={(event) => set({ beamWidth: Number(event.target.value) })}>
            <option value={1}>Quick (greedy)</option>
            {BEAM_WIDTHS.map((width) => (
              <option key={width} value={width}>
                Compare {width} wordings (beam search)
              </option>
            ))}
            <option value={0}>No captions</option>
          </select>
          <small>Comparing more wordings takes longer.</small>
        </label>
      </div>
      <div className="field">
        <Chips
          legend="Follow the speech"
          labels={SPEECH}
          value={choices.speech}
          onChange={(speech) => set({ speech })}
        />
        <small>For talks, meetings and sound-only files: chooses clips by what is said.</small>
      </div>
      <ReelFields choices={choices} onChange={set} cropPreview={cropPreview} />
      <SoundFields choices={choices} onChange={set} />
    </>
  );
}
