const pad = (value: number) => String(value).padStart(2, "0");

/** `1:05` or `2:01:05`, as a player shows it. */
export function clock(timeS: number): string {
  const whole = Math.floor(timeS);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

export const tenths = (timeS: number) => Math.round(timeS * 10) / 10;

/** A time in ISO 8601 as the camera's own clock showed it, whatever this browser's zone is. */
export const wallClock = (iso: string) => iso.slice(0, 19).replace("T", " ");

/** `1:05.3` */
export function exactClock(timeS: number): string {
  return `${clock(tenths(timeS))}.${Math.round(timeS * 10) % 10}`;
}

/** Reads `65.5`, `65,5 s`, `1:05.5` and `0:01:05.5`. */
export function parseClock(text: string): number | null {
  const plain = text.trim().replace(",", ".").replace(/\s*s$/i, "");
  if (!/^\d+(:[0-5]?\d){0,2}(\.\d*)?$/.test(plain)) return null;
  return plain.split(":").reduce((total, part) => total * 60 + Number(part), 0);
}

/** `6.5 s`, `2 min 5 s` or `1 h 3 min`. */
export function length(seconds: number): string {
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  const amounts = { h: Math.floor(whole / 3600), min: Math.floor(whole / 60) % 60, s: whole < 3600 ? whole % 60 : 0 };
  return Object.entries(amounts)
    .flatMap(([unit, amount]) => (amount ? `${amount} ${unit}` : []))
    .join(" ");
}

export function size(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const date = (time: string | number) => DATE.format(new Date(time));

export const count = (amount: number, noun: string) => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

export const percent = (fraction: number) => `${Math.floor(fraction * 100)}%`;

export const stem = (fileName: string) => fileName.replace(/(?<=.)\.\w+$/, "");

export const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(value, most));
