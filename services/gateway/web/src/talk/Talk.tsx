import { useState } from "react";

import { fileUrl } from "../api/client";
import type { JobWithResult } from "../api/types";
import { clock } from "../format";
import type { Editor } from "../job/edits";
import { hasFile, ofVideo } from "../job/files";
import type { Playback } from "../job/playback";
import { Chips } from "../ui/Chips";
import { Transcript } from "./Transcript";

interface Props {
  job: JobWithResult;
  editor: Editor;
  playback: Playback;
}

/** A talk's chapters, slides and transcript. A video that has none of them gets no panel. */
export function Talk({ job, editor, playback }: Props) {
  const { chapters, slides, videos } = job.result;
  const hasWords = videos.some((_, video) => hasFile(job, ofVideo(job, "transcript.vtt", video)));
  const parts = Object.entries({ Transcript: hasWords, Chapters: chapters.length > 0, Slides: slides.length > 0 })
    .filter(([, isThere]) => isThere)
    .map(([part]) => part);
  const [shown, setShown] = useState(parts[0]);
  if (!shown) return null;

  return (
    <section className="panel stack talk" aria-label="The talk">
      <Chips
        legend="Show"
        hideLegend
        labels={Object.fromEntries(parts.map((part) => [part, part]))}
        value={shown}
        onChange={setShown}
      />
      {/* Hidden, it keeps the corrections that are not applied yet. */}
      {hasWords && (
        <div className="stack" hidden={shown !== "Transcript"}>
          <Transcript job={job} editor={editor} playback={playback} />
        </div>
      )}
      {shown === "Chapters" && (
        <ol className="scrolling">
          {chapters.map(({ video, start_s: startS, title, key_points: points }, number) => (
            <li key={number}>
              <button className="moment" onClick={() => playback.playFrom(video, startS)}>
                <small>{clock(startS)}</small>
                <span dir="auto">
                  <strong>{title}</strong> <small>{points.join(" ")}</small>
                </span>
              </button>
            </li>
          ))}
        </ol>
      )}
      {shown === "Slides" && (
        <ol className="scrolling cards">
          {slides.map(({ video, start_s: startS, path, text }, number) => (
            <li key={number}>
              <button className="poster" onClick={() => playback.playFrom(video, startS)}>
                <img src={fileUrl(job.id, path)} alt={`Slide ${number + 1}: ${text.split("\n")[0]}`} loading="lazy" />
                <span className="length">{clock(startS)}</span>
              </button>
            </li>
          ))}
        </ol>
      )}
    </section>
  );
}
