/** Finds a result's files, and says what each is for. */

import { fileUrl } from "../api/client";
import type { Job, JobWithResult } from "../api/types";
import { stem } from "../format";

export const REEL = "reel.mp4";

/** By path, less the number that tells several videos' files apart. Downloads are listed in this order. */
const KINDS: Record<string, [group: string, label: string]> = {
  [REEL]: ["Watch and share", "Reel"],
  "report.html": ["Watch and share", "Report to read"],
  "storyboard.jpg": ["Watch and share", "Storyboard"],
  "chapters.txt": ["Watch and share", "Chapter list"],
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

export const saveAs = ({ result }: JobWithResult, path: string) => `${stem(result.videos[0]?.name ?? "video")}-${path}`;

export const resultFile = (job: JobWithResult, path: string) => ({
  path,
  url: fileUrl(job.id, path),
  saveAs: saveAs(job, path),
});

/** `summary.vtt` of one video is `summary-2.vtt` of the second of several. */
export const ofVideo = ({ result }: JobWithResult, path: string, video: number) =>
  result.videos.length > 1 ? path.replace(".", `-${video + 1}.`) : path;

/** All but the keyframes, which each clip offers itself. */
export function downloads(job: JobWithResult): Download[] {
  const order = [...Object.keys(KINDS), "unknown"];
  return job.result.files
    .filter((path) => !path.startsWith("keyframes/"))
    .map((path) => {
      const kind = path.replace(/-\d+\./, ".");
      const clip = /^clips\/0*(\d+)/.exec(path)?.[1];
      const [group, label] = KINDS[kind] ?? (clip ? ["One by one", `Clip ${clip}`] : ["Data", path]);
      const note = job.result.videos[Number(/-(\d+)\./.exec(path)?.[1]) - 1]?.name;
      const rank = order.indexOf(kind in KINDS ? kind : "unknown");
      return { group, label, note, rank, ...resultFile(job, path) };
    })
    .toSorted((a, b) => a.rank - b.rank);
}
