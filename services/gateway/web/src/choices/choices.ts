/** What the form asks, and how that maps to the API's options. */

import type { Options, PageOptions } from "../api/types";
import { languageName } from "./languages";

export const LENGTHS = {
  standard: { label: "Standard", duration: null, hint: "Up to 15% of the video, and five minutes at most." },
  short: { label: "30 s", duration: "30", hint: "The best half minute." },
  medium: { label: "1 min", duration: "60", hint: "The best minute." },
  long: { label: "3 min", duration: "180", hint: "The best three minutes." },
  auto: { label: "All highlights", duration: "auto", hint: "All that scores well, however long that is." },
  events: { label: "Every event", duration: null, hint: "For a security camera: each time that something happens." },
  custom: { label: "Custom", duration: null, hint: "The clips last this long at most." },
};
export const SPEECH = { auto: "If it is mostly speech", on: "Always", off: "Never" };
const TRANSCRIBE = { auto: null, on: true, off: false };
export const UNITS = { s: "seconds", min: "minutes", "%": "% of the video" };
export const SHAPES = {
  source: "As filmed",
  "9:16": "Vertical",
  "1:1": "Square",
  "4:5": "Portrait 4:5",
  "16:9": "Wide",
};
export const SOUNDS = { levelled: "Levelled", recorded: "As recorded", muted: "Muted" };
export const KINDS_OF_OBJECT = { person: "People", vehicle: "Vehicles", animal: "Animals" };

export interface Zone {
  kind: "zone" | "ignore";
  /** As the API takes them. */
  corners: string;
}

export interface Choices {
  length: keyof typeof LENGTHS;
  amount: string;
  unit: keyof typeof UNITS;
  query: string;
  speech: keyof typeof SPEECH;
  vocabulary: string;
  /** "" to detect it. */
  language: string;
  /** "" for the usual mix. */
  audioTrack: string;
  /** 0 for no captions. */
  beamWidth: number;
  shape: keyof typeof SHAPES;
  burnsSubtitles: boolean;
  sound: keyof typeof SOUNDS;
  /** A file to upload, or the name of the track that the job has. */
  music: File | string | null;
  only: string[];
  zones: Zone[];
}

export const DEFAULT_CHOICES: Choices = {
  length: "standard",
  amount: "45",
  unit: "s",
  query: "",
  speech: "auto",
  vocabulary: "",
  language: "",
  audioTrack: "",
  beamWidth: 1,
  shape: "source",
  burnsSubtitles: false,
  sound: "levelled",
  music: null,
  only: [],
  zones: [],
};

/** So that every download is there, also in a re-cut of a job from elsewhere. */
export const EVERY_FILE = { reel: true, export: "all" } as const;

function duration({ length, amount, unit }: Choices): string | null {
  if (length !== "custom") return LENGTHS[length].duration;
  return unit === "%" ? `${Number(amount)}%` : String(Math.round(Number(amount) * (unit === "min" ? 600 : 10)) / 10);
}

export function toOptions(choices: Choices): PageOptions {
  const zones = (kind: Zone["kind"]) =>
    choices.zones.filter((zone) => zone.kind === kind && choices.length === "events").map((zone) => zone.corners);
  return {
    ...EVERY_FILE,
    ...(choices.length === "events"
      ? { preset: "events", max_clips: null, min_clip: null, max_clip: null }
      : { preset: "highlights" }),
    duration: duration(choices),
    query: choices.query.trim() || null,
    clips: null,
    only: choices.length === "events" ? choices.only : [],
    zone: zones("zone"),
    ignore: zones("ignore"),
    aspect: choices.shape === "source" ? null : choices.shape,
    burn_subtitles: choices.burnsSubtitles,
    level: choices.sound !== "recorded",
    mute: choices.sound === "muted",
    music: choices.music,
    transcribe: TRANSCRIBE[choices.speech],
    language: (choices.speech !== "off" && choices.language) || null,
    vocabulary: (choices.speech !== "off" && choices.vocabulary.trim()) || null,
    audio_track: Number(choices.audioTrack) || null,
    captions: choices.beamWidth > 0,
    beam_width: choices.beamWidth || 1,
  };
}

export function toChoices(options: Options): Choices {
  const names = Object.keys(LENGTHS) as Choices["length"][];
  const named = options.preset === "events" ? "events" : names.find((n) => LENGTHS[n].duration === options.duration);
  const share = options.duration?.endsWith("%");
  return {
    ...DEFAULT_CHOICES,
    ...(named ? {} : { amount: String(parseFloat(options.duration ?? "")), unit: share ? "%" : "s" }),
    length: named ?? "custom",
    query: options.query ?? "",
    speech: options.transcribe === null ? "auto" : options.transcribe ? "on" : "off",
    vocabulary: options.vocabulary ?? "",
    language: options.language ?? "",
    audioTrack: String(options.audio_track ?? ""),
    beamWidth: options.captions ? options.beam_width : 0,
    shape: options.aspect ?? "source",
    burnsSubtitles: options.burn_subtitles,
    sound: options.mute ? "muted" : options.level ? "levelled" : "recorded",
    music: options.music,
    only: options.only,
    zones: (["zone", "ignore"] as const).flatMap((kind) => options[kind].map((corners) => ({ kind, corners }))),
  };
}

/** A few words that tell one cut of a video from another. */
export function describe(options: Options): string[] {
  const { length, amount, unit, query, speech, language, audioTrack } = toChoices(options);
  const limit = options.duration && length !== "auto" ? "Up to " : "";
  const words = {
    "Edited clips": options.clips,
    [limit + (length === "custom" ? `${amount}${unit === "%" ? "%" : " s"}` : LENGTHS[length].label)]:
      length !== "standard",
    [`“${query}”`]: query,
    [language ? `With ${languageName(language)} speech` : "With speech"]:
      speech === "on" || (speech === "auto" && language),
    "With your transcript": options.transcript.some((name) => name !== "none"),
    [`Sound track ${audioTrack}`]: audioTrack,
    [`Only ${options.only.join(", ")}`]: options.only.length,
    "With zones": options.zone.length + options.ignore.length,
    [SHAPES[options.aspect ?? "source"]]: options.aspect,
    "With subtitles in the picture": options.burn_subtitles,
    "With music": options.music,
    Muted: options.mute,
  };
  return Object.keys(words).filter((word) => words[word]);
}
