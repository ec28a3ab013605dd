import { useId } from "react";

interface Props<Value extends string> {
  legend: string;
  hideLegend?: boolean;
  labels: Record<Value, string>;
  value: Value;
  onChange: (value: Value) => void;
}

/** Radio buttons that look like a row of chips. */
export function Chips<Value extends string>({ legend, hideLegend, labels, value, onChange }: Props<Value>) {
  const name = useId();
  return (
    <fieldset className="chips">
      <legend className={hideLegend ? "unseen" : undefined}>{legend}</legend>
      {(Object.keys(labels) as Value[]).map((choice) => (
        <label key={choice}>
          <input type="radio" name={name} checked={choice === value} onChange={() => onChange(choice)} />
          {labels[choice]}
        </label>
      ))}
    </fieldset>
  );
}
