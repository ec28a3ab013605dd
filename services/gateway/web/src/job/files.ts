/** Finds a result's files, and says what each is for. */

import { fileUrl } from "../api/client";
import type { Job, JobWithResult } from "../api/types";
import { stem } from "../format";

export const REEL = "reel.mp4";

/** By path, less the number that tells several videos' files apart. Downloads are listed in this order. */
const KINDS: Record<string, [group: string, label: string]> = {
  [REEL]: ["Watch and share", "Reel"],
  "report.html": ["Watch and share", "Report to read"],
  "notes.md": ["Watch and share", "Notes"],
  "slides.pdf": ["Watch and share", "Slides"],
  "storyboard.jpg": ["Watch and share", "Storyboard"],
  "chapters.txt": ["Watch and share", "Chapter list for the original"],
  "reel-chapters.txt": ["Watch and share", "Chapter list for the reel"],
  "reel.srt": ["Subtitles", "For the reel"],
  "reel.vtt": ["Subtitles", "For the reel"],
  "summary.srt": ["Subtitles", "For the original"],
  "summary.vtt": ["Subtitles", "For the original"],
  "transcript.vtt": ["Subtitles", "Transcript"],
  "timeline.xml": ["For a video editor", "Premiere, Final Cut 7"],
  "timeline.otio": ["For a video editor", "OpenTimelineIO"],
  "timeline.edl": ["For a video editor", "Edit decision list"],
  "events.csv": ["Data", "Table of events"],
  "summary.json": ["Data", "Clips and scores"],
  "transcript.json": ["Data", "Transcript"],
};

export interface Download {
  group: string;
  label: string;
  /** Which video it belongs to, if there are several. */
  note?: string;
  /** Among the result's files. What the page writes itself has none. */
  path?: string;
  url: string;
  saveAs: string;
}

export const hasFile = (job: Job, path: string) => job.status === "succeeded" && !!job.result?.files.includes(path);

export const dependsOnClips = (path: string) => !path.startsWith("transcript");

/** Two files can have one name. */
export function videoName({ result: { videos } }: JobWithResult, video: number): string {
  const name = videos[video]?.name ?? "";
  return videos.filter((other) => other.name === name).length > 1 ? `${name} (video ${video + 1})` : name;
}

/** The one of several videos that a file such as `summary-2.vtt` belongs to. */
const videoOf = (path: string) => Number(/-(\d+)\./.exec(path)?.[1]) - 1;

export function saveAs({ result: { videos } }: JobWithResult, path: string, video = videoOf(path)): string {
  const owner = videos.length === 1 ? videos[0] : videos[video];
  return `${owner ? stem(owner.name) : "combined"}-${path}`;
}

export const resultFile = (job: JobWithResult, path: string) => ({
  path,
  url: fileUrl(job.id, path),
  saveAs: saveAs(job, path),
});

/** `summary.vtt` of one video is `summary-2.vtt` of the second of several. */
export const ofVideo = ({ result }: JobWithResult, path: string, video: number) =>
  result.videos.length > 1 ? path.replace(".", `-${video + 1}.`) : path;

/** All but the keyframes, which each clip offers itself, and the slides' pictures. */
export function downloads(job: JobWithResult): Download[] {
  const order = [...Object.keys(KINDS), "unknown"];
  return job.result.files
    .filter((path) => !/^(keyframes|slides)\//.test(path))
    .map((path) => {
      const kind = path.replace(/-\d+\./, ".");
      const clip = /^clips\/0*(\d+)/.exec(path)?.[1];
      const [group, label] = KINDS[kind] ?? (clip ? ["One by one", `Clip ${clip}`] : ["Data", path]);
      const note = videoName(job, videoOf(path));
      const rank = order.indexOf(kind in KINDS ? kind : "unknown");
      return { group, label, note, rank, ...resultFile(job, path) };
    })
    .toSorted((a, b) => a.rank - b.rank);
}
