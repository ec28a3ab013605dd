import { VideoOff } from "lucide-react";
import { useCallback, useEffect, useState } from "react";

import { fileUrl, thumbnailUrl, videoUrl } from "../api/client";
import type { JobWithResult } from "../api/types";
import { clock, tenths } from "../format";
import { Chips } from "../ui/Chips";
import { Notice } from "../ui/Notice";
import { hasFile, ofVideo, REEL, videoName } from "./files";
import type { Playback } from "./playback";
import { Screen } from "./Screen";

const REST_MS = 60;

export function Player({ job, playback }: { job: JobWithResult; playback: Playback }) {
  const { videos, clips } = job.result;
  const showing = playback.use((state) => state.showing);
  const index = playback.use((state) => state.video);
  const cue = playback.use((state) => state.cue);
  const unplayable = playback.use((state) => state.unplayable);
  const onTime = useCallback((timeS: number) => playback.reached(timeS), [playback]);

  const playable = !unplayable.includes(index);
  const hasReel = hasFile(job, REEL);
  const hasPicture = (which: number) => Boolean(videos[which]?.width);
  const reelHasPicture =
    clips.some(({ video }) => hasPicture(video)) || !!job.options.aspect || job.options.burn_subtitles;
  const soundOnly = showing === "reel" ? !reelHasPicture : !hasPicture(index);
  const { width = 0, height = 0 } = videos[showing === "reel" ? (clips[0]?.video ?? 0) : index] ?? {};
  const aspect = showing === "reel" ? job.options.aspect : null;
  const isUpright = aspect ? aspect !== "16:9" : height >= width;
  const open = (which: number) => playback.seek(which, clips.find(({ video }) => video === which)?.start_s ?? 0);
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
        {!playable && showing === "source" && <Still job={job} playback={playback} />}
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
          This browser cannot play {unplayable.map((which) => videoName(job, which)).join(", ")}.{" "}
          {hasReel ? "Its clips play from the reel, and other moments show as stills." : "It shows as stills."}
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

/** The moment that the timeline is at, from a worker. It waits for a drag to rest, as each takes a decode. */
function Still({ job, playback }: { job: JobWithResult; playback: Playback }) {
  const { video, timeS } = playback.use();
  const { width, duration_s: durationS = 0 } = job.result.videos[video] ?? {};
  const wanted = width ? thumbnailUrl(job.id, video, Math.min(tenths(timeS), durationS)) : undefined;
  const [url, setUrl] = useState(wanted);
  useEffect(() => {
    const resting = setTimeout(() => setUrl(wanted), REST_MS);
    return () => clearTimeout(resting);
  }, [wanted]);
  // A new element, so that the last moment's picture does not stay while this one loads.
  if (url && url === wanted) return <img key={url} src={url} alt={`The original at ${clock(timeS)}`} />;
  return wanted ? null : <VideoOff className="backdrop" />;
}
