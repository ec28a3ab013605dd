import { Plus, X } from "lucide-react";
import { type PointerEvent, useState } from "react";

import { clamp } from "../format";
import { Chips } from "../ui/Chips";
import { IconButton } from "../ui/IconButton";
import type { Zone } from "./choices";

const KINDS = { zone: "Watch here", ignore: "Ignore here" };
const MIDDLE = "0.25,0.25,0.75,0.75";
const SMALLEST_SIDE = 0.02;

type Point = [x: number, y: number];

interface Props {
  frameUrl: string;
  zones: Zone[];
  onChange: (zones: Zone[]) => void;
}

/** Rectangles are dragged over a frame. Their numbers can be typed too, which also allows any polygon. */
export function Zones({ frameUrl, zones, onChange }: Props) {
  const [kind, setKind] = useState<Zone["kind"]>("zone");
  const [drag, setDrag] = useState<[Point, Point] | null>(null);
  const shown = drag ? [...zones, { kind, corners: rectangle(...drag) }] : zones;

  function endDrag() {
    if (drag?.[0].every((at, axis) => Math.abs(at - (drag[1][axis] ?? at)) >= SMALLEST_SIDE)) onChange(shown);
    setDrag(null);
  }

  return (
    <div className="field">
      <Chips legend="Drag over the picture to draw a zone" labels={KINDS} value={kind} onChange={setKind} />
      <div
        className="zones"
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrag([pointOf(event), pointOf(event)]);
        }}
        onPointerMove={(event) => drag && setDrag([drag[0], pointOf(event)])}
        onPointerUp={endDrag}
        onPointerCancel={() => setDrag(null)}
      >
        <img src={frameUrl} alt="The camera's view" draggable={false} />
        <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden>
          {shown.map((zone, number) => (
            <polygon key={number} className={zone.kind} points={outline(zone.corners)} />
          ))}
        </svg>
      </div>
      {zones.map((zone, number) => (
        <div key={number} className="search-row">
          <span className="badge">{KINDS[zone.kind]}</span>
          <input
            type="text"
            aria-label={`Left, top, right and bottom of zone ${number + 1}`}
            value={zone.corners}
            onChange={(event) => onChange(zones.with(number, { ...zone, corners: event.target.value }))}
          />
          <IconButton
            icon={X}
            label={`Remove zone ${number + 1}`}
            onClick={() => onChange(zones.toSpliced(number, 1))}
          />
        </div>
      ))}
      <div className="actions">
        <button type="button" className="button quiet" onClick={() => onChange([...zones, { kind, corners: MIDDLE }])}>
          <Plus /> Type a zone
        </button>
      </div>
    </div>
  );
}

function pointOf({ currentTarget, clientX, clientY }: PointerEvent): Point {
  const { left, top, width, height } = currentTarget.getBoundingClientRect();
  return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
}

const rectangle = ([x1, y1]: Point, [x2, y2]: Point) =>
  [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)].map((at) => +at.toFixed(3)).join();

function outline(corners: string): string {
  const numbers = corners.split(/[\s,;]+/).map(Number);
  const [left, top, right, bottom] = numbers;
  if (numbers.length % 2 || !numbers.every(Number.isFinite)) return "";
  return (numbers.length === 4 ? [left, top, right, top, right, bottom, left, bottom] : numbers).join(" ");
}
