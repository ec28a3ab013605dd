import { type Choices, KINDS_OF_OBJECT } from "./choices";
import { Zones } from "./Zones";

interface Props {
  choices: Choices;
  onChange: (change: Partial<Choices>) => void;
  /** A picture from the camera. There is none before the video is uploaded. */
  frameUrl?: string;
}

export function CameraFields({ choices, onChange, frameUrl }: Props) {
  const { only } = choices;
  const labels: Record<string, string> = {
    ...Object.fromEntries(only.map((kind) => [kind, kind])),
    ...KINDS_OF_OBJECT,
  };
  return (
    <>
      <fieldset className="chips">
        <legend>Only events with</legend>
        {Object.entries(labels).map(([kind, label]) => (
          <label key={kind}>
            <input
              type="checkbox"
              checked={only.includes(kind)}
              onChange={({ target }) =>
                onChange({ only: target.checked ? [...only, kind] : only.filter((own) => own !== kind) })
              }
            />
            {label}
          </label>
        ))}
      </fieldset>
      {frameUrl ? (
        <Zones frameUrl={frameUrl} zones={choices.zones} onChange={(zones) => onChange({ zones })} />
      ) : (
        <small>With none chosen, every event counts. You can draw zones once the video has been read.</small>
      )}
    </>
  );
}
