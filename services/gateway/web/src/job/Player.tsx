import { VideoOff } from "lucide-react";
import { useCallback } from "react";

import { fileUrl, videoUrl } from "../api/client";
import { type Clip, covers, type JobWithResult } from "../api/types";
import { Chips } from "../ui/Chips";
import { Notice } from "../ui/Notice";
import { hasFile, ofVideo, REEL } from "./files";
import type { Playback } from "./playback";
import { keyframeUrl } from "./progress";
import { Screen } from "./Screen";

export function Player({ job, playback }: { job: JobWithResult; playback: Playback }) {
  const { videos, clips } = job.result;
  const showing = playback.use((state) => state.showing);
  const index = playback.use((state) => state.video);
  const cue = playback.use((state) => state.cue);
  const unplayable = playback.use((state) => state.unplayable);
  const clip = playback.use(({ video, timeS }) => clips.find((candidate) => covers(candidate, video, timeS)));
  const onTime = useCallback((timeS: number) => playback.reached(timeS), [playback]);

  const playable = !unplayable.includes(index);
  const hasReel = hasFile(job, REEL);
  const hasPicture = (which: number) => Boolean(videos[which]?.width);
  const reelHasPicture = clips.some(({ video }) => hasPicture(video));
  const soundOnly = showing === "reel" ? !reelHasPicture : !hasPicture(index);
  const open = (which: number) => playback.seek(which, clips.find(({ video }) => video === which)?.start_s ?? 0);
  const hasMachineCaptions = clips.some((clip) => clip.caption && !clip.own_caption && !clip.speech);
  const track = (label: string, path: string, isShown: boolean) =>
    hasFile(job, path) ? [{ label, src: fileUrl(job.id, path), isShown }] : [];

  return (
    <>
      <div className={soundOnly ? "screen sound-only" : "screen"}>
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
        {playable && (
          <Screen
            key={index}
            src={videoUrl(job.id, index)}
            label="The original"
            tracks={[
              ...track("Transcript", ofVideo(job, "transcript.vtt", index), true),
              ...track("Summary", ofVideo(job, "summary.vtt", index), !hasMachineCaptions),
            ]}
            visible={showing === "source"}
            hasPicture={hasPicture(index)}
            cue={cue}
            onTime={onTime}
            onUnplayable={() => playback.cannotPlay(index)}
          />
        )}
        {!playable && showing === "source" && <Still job={job} clip={clip ?? clips[0]} />}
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
      {unplayable.length > 0 && (
        <Notice>
          {" "}
          This browser cannot play {unplayable.map((which) => videos[which]?.name).join(", ")}.{" "}
          {hasReel ? "The reel and keyframes are shown instead." : "Keyframes are shown instead."}
        </Notice>
      )}
    </>
  );
}

export function ScreenChoice({ job, playback }: { job: JobWithResult; playback: Playback }) {
  const showing = playback.use((state) => state.showing);
  const playable = playback.use((state) => !state.unplayable.includes(state.video));
  if (!hasFile(job, REEL) || !playable) return null;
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

function Still({ job, clip }: { job: JobWithResult; clip?: Clip }) {
  const url = keyframeUrl(job, clip);
  return url ? <img src={url} alt={clip?.caption ?? "Keyframe"} /> : <VideoOff className="backdrop" />;
}
