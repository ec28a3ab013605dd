import { useLayoutEffect, useMemo, useState } from "react";

import type { JobWithResult } from "../api/types";
import { linkedMoment } from "../route";
import { Talk } from "../talk/Talk";
import { Timeline } from "../timeline/Timeline";
import { CopyButton } from "../ui/CopyButton";
import { Notice } from "../ui/Notice";
import { ClipList } from "./ClipList";
import { Downloads } from "./Downloads";
import { EditBar } from "./EditBar";
import { kept } from "./clipEdits";
import { Editor, useDraft } from "./edits";
import { hasFile, REEL } from "./files";
import { Playback } from "./playback";
import { Player, ScreenChoice } from "./Player";
import { Recut } from "./Recut";

/** Also shows a running job's clips, which can be watched but not yet edited. */
export function Result({ job }: { job: JobWithResult }) {
  const [playback] = useState(() => new Playback());
  const reelClips = hasFile(job, REEL) ? job.result.clips : null;
  const videoCount = job.result.videos.length;
  useLayoutEffect(() => {
    if (reelClips) playback.addReel(reelClips);
  }, [playback, reelClips]);
  useLayoutEffect(() => {
    const moment = linkedMoment();
    if (moment && moment.video < videoCount) playback.play(moment, true);
  }, [playback, videoCount]);
  const editor = useMemo(() => new Editor(job), [job]);
  const [trimmedId, setTrimmedId] = useState<number | null>(null);
  const draft = useDraft(job.id);
  const clips = draft?.clips ?? editor.unedited;
  const keptClips = useMemo(() => kept(clips), [clips]);
  const finished = job.status === "succeeded";
  const { warnings } = job.result;
  const lines = job.result.clips.flatMap(
    (clip) => (clip.own_caption ? clip.caption : clip.speech || clip.caption) || [],
  );

  return (
    <>
      {warnings.map((warning) => (
        <Notice key={warning}>{warning}</Notice>
      ))}
      <div className="result">
        <section className="panel stack viewer" aria-label="Player">
          <Player job={job} playback={playback} />
          <Timeline
            job={job}
            clips={keptClips}
            trimmed={keptClips.find((clip) => clip.id === trimmedId)}
            editor={editor}
            playback={playback}
          >
            <ScreenChoice job={job} playback={playback} />
          </Timeline>
        </section>
        <div className="side">
          {finished && <Talk job={job} editor={editor} playback={playback} />}
          <ClipList
            job={job}
            clips={clips}
            editor={editor}
            playback={playback}
            trimmedId={trimmedId}
            onTrim={setTrimmedId}
          />
        </div>
        {finished && (
          <div className="stack extras">
            {lines.length > 0 && (
              <section className="panel stack" aria-label="In words">
                <div className="heading-row">
                  <h2 className="grow">In words</h2>
                  {!draft && <CopyButton text={lines.join("\n")} label="Copy text" />}
                </div>
                {draft ? (
                  <p className="muted">Re-cut to get the text of your edited clips.</p>
                ) : (
                  lines.map((line, number) => (
                    <p key={number} className="summary-text" dir="auto">
                      {line}
                    </p>
                  ))
                )}
              </section>
            )}
            <Recut job={job} hasEdits={draft !== undefined} />
            <Downloads job={job} clips={keptClips} />
          </div>
        )}
      </div>
      <EditBar job={job} editor={editor} />
    </>
  );
}
