import { useCallback } from "react";

import { fileUrl, playableUrl, videoUrl } from "../api/client";
import type { JobWithResult } from "../api/types";
import { Chips } from "../ui/Chips";
import { hasFile, ofVideo, REEL } from "./files";
import type { Playback } from "./playback";
import { Screen } from "./Screen";
import { Still } from "./Still";
import { loadPlayer } from "./stream";

export function Player({ job, playback }: { job: JobWithResult; playback: Playback }) {
  const { videos, clips } = job.result;
  const showing = playback.use((state) => state.showing);
  const index = playback.use((state) => state.video);
  const cue = playback.use((state) => state.cue);
  const unplayable = playback.use((state) => state.unplayable);
  const onTime = useCallback((timeS: number) => playback.reached(timeS), [playback]);

  const needsCopy = unplayable.includes(index);
  const hasReel = hasFile(job, REEL);
  const hasPicture = (which: number) => Boolean(videos[which]?.width);
  const reelHasPicture =
    clips.some(({ video }) => hasPicture(video)) || !!job.options.aspect || job.options.burn_subtitles;
  const soundOnly = showing === "reel" ? !reelHasPicture : !hasPicture(index);
  const { width = 0, height = 0 } = videos[showing === "reel" ? (clips[0]?.video ?? 0) : index] ?? {};
  const aspect = showing === "reel" ? job.options.aspect : null;
  const isUpright = aspect ? aspect !== "16:9" : height >= width;
  const open = (which: number) => playback.seek(which, clips.find(({ video }) => video === which)?.start_s ?? 0);
  const fallBack = () => {
    playback.cannotPlay(index);
    // So that the first click need not wait for it. A failure shows once the copy is played.
    loadPlayer().catch(() => undefined);
  };
  const hasMachineCaptions = clips.some((clip) => clip.caption && !clip.own_caption && !clip.speech);
  const track = (label: string, path: string, isShown: boolean) =>
    hasFile(job, path) ? [{ label, src: fileUrl(job.id, path), isShown }] : [];

  return (
    <>
      <div className={`screen ${soundOnly ? "sound-only" : isUpright ? "upright" : ""}`}>
        {hasReel && (
          <Screen
            src={fileUrl(job.id, REEL)}
            label="The reel"
            tracks={track("Subtitles", "reel.vtt", !hasMachineCaptions && !job.options.burn_subtitles)}
            visible={showing === "reel"}
            hasPicture={reelHasPicture}
            cue={cue}
            onTime={onTime}
          />
        )}
        {/* A copy costs the server work, so it is not loaded unseen. */}
        {(!needsCopy || showing === "source") && (
          <Screen
            key={`${index} ${needsCopy}`}
            src={(needsCopy ? playableUrl : videoUrl)(job.id, index)}
            isStream={needsCopy}
            placeholder={needsCopy && hasPicture(index) && <Still job={job} playback={playback} />}
            label="The original"
            tracks={[
              ...track("Transcript", ofVideo(job, "transcript.vtt", index), true),
              ...track("Summary", ofVideo(job, "summary.vtt", index), !hasMachineCaptions),
            ]}
            visible={showing === "source"}
            hasPicture={hasPicture(index)}
            cue={cue}
            onTime={onTime}
            onUnplayable={needsCopy ? undefined : fallBack}
          />
        )}
      </div>
      {videos.length > 1 && (
        <select aria-label="Video on the timeline" value={index} onChange={(event) => open(Number(event.target.value))}>
          {videos.map(({ name }, number) => (
            <option key={number} value={number}>
              Video {number + 1} of {videos.length}: {name}
            </option>
          ))}
        </select>
      )}
      {needsCopy && showing === "source" && (
        <small>This browser cannot play the file itself, so this is a small copy.</small>
      )}
    </>
  );
}

export function ScreenChoice({ job, playback }: { job: JobWithResult; playback: Playback }) {
  const showing = playback.use((state) => state.showing);
  if (!hasFile(job, REEL)) return null;
  return (
    <Chips
      legend="Play"
      hideLegend
      labels={{ reel: "Reel", source: "Original" }}
      value={showing}
      onChange={(chosen) => playback.show(chosen)}
    />
  );
}
