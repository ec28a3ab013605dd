import { AudioLines } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useEffectEvent, useRef, useState } from "react";

import type { Cue } from "./playback";
import { playStream } from "./stream";

export interface Track {
  src: string;
  label: string;
  /** Whether it shows before the viewer asks for it. */
  isShown: boolean;
}

interface Props {
  src: string;
  /** `src` is an HLS playlist. */
  isStream?: boolean;
  /** Covers the picture while that is not yet of the cue's moment. */
  placeholder?: ReactNode;
  label: string;
  tracks: Track[];
  visible: boolean;
  hasPicture: boolean;
  cue: Cue | null;
  onTime: (timeS: number) => void;
  onUnplayable?: () => void;
}

// Stopping on the very end would show the next clip's first frame.
const STOP_EARLY_S = 0.06;
const LATEST_START_S = 0.5;
const TAKES_SPACE = "input, textarea, select, button, summary, video, dialog";
const FAULTS = {
  unloaded: "The video could not be loaded. Check your connection, and that Keyclip is running.",
  damaged: "The video is damaged or cut short here. Other moments may still play.",
  unplayable: "This browser cannot play this. You can still download the reel.",
};

/** One `<video>` that follows cues. A hidden one loads just enough to learn whether it can be played. */
export function Screen(props: Props) {
  const { src, isStream, placeholder, label, tracks, visible, hasPicture, cue, onTime, onUnplayable } = props;
  const element = useRef<HTMLVideoElement>(null);

  const [loaded, setLoaded] = useState(false);

  const [isWaiting, setWaiting] = useState(true);

  const [subtitle, setSubtitle] = useState("");

  // The `default` attribute is not enough for a track that arrives after the video.
  const showTrack = useCallback((added: HTMLTrackElement | null) => {
    if (!added) return;
    added.track.mode = "showing";
    added.oncuechange = () =>
      setSubtitle((added.track.activeCues?.[0] as VTTCue | undefined)?.getCueAsHTML().textContent ?? "");
  }, []);

  const [fault, setFault] = useState<keyof typeof FAULTS | null>(null);

  /** Browsers give one error for a format that they lack and for a request that failed, so this asks again. */
  async function explain(video: HTMLVideoElement) {
    const code = video.error?.code;
    const answer = await fetch(src, { headers: { Range: "bytes=0-0" }, cache: "no-store" }).catch(() => null);
    if (!answer?.ok || code === MediaError.MEDIA_ERR_NETWORK) setFault("unloaded");
    else if (loaded && video.currentTime > 0) setFault("damaged");
    else if (onUnplayable) onUnplayable();
    else setFault("unplayable");
  }

  const [tries, setTries] = useState(0);

  function reload() {
    setFault(null);
    setLoaded(false);
    setTries(tries + 1);
  }

  const cuedS = useEffectEvent(() => cue?.atS ?? 0);
  useEffect(() => {
    if (isStream && element.current) return playStream(element.current, src, cuedS(), setFault);
    if (tries > 0) element.current?.load();
  }, [isStream, src, tries]);

  // A new order gets a new try.
  const [triedCue, setTriedCue] = useState(cue);
  if (cue !== triedCue) {
    setTriedCue(cue);
    if (cue && visible && fault) reload();
  }

  useEffect(() => {
    if (!visible) return;
    function toggle(event: KeyboardEvent) {
      const video = element.current;
      if (event.key !== " " || !video || (event.target as Element).closest(TAKES_SPACE)) return;
      event.preventDefault();
      if (video.paused) video.play().catch(() => undefined);
      else video.pause();
    }
    addEventListener("keydown", toggle);
    return () => removeEventListener("keydown", toggle);
  }, [visible]);

  function checkMetadata({ videoWidth, currentTime }: HTMLVideoElement) {
    // Browsers report no error when they play only the sound of HEVC, or count from a first timestamp far from 0.
    if ((hasPicture && videoWidth === 0) || currentTime > LATEST_START_S) onUnplayable?.();
    setLoaded(true);
  }

  useEffect(() => {
    const video = element.current;
    if (!video || !loaded) return;
    if (!visible) return video.pause();
    let stopAtS = (cue?.playUntilS ?? Infinity) - STOP_EARLY_S;
    let frame = 0;
    // At its very end, a stream has no frame to show.
    if (cue) video.currentTime = Math.max(Math.min(cue.atS, video.duration - STOP_EARLY_S), 0);
    // `play` is refused when a later cue or the user interrupts it.
    if (cue?.playUntilS) video.play().catch(() => undefined);
    if (!cue) video.pause();

    // `timeupdate` comes only four times a second, which is too coarse to stop at a clip's end.
    const follow = () => {
      cancelAnimationFrame(frame);
      onTime(video.currentTime);
      if (video.currentTime >= stopAtS) {
        if (!video.seeking) video.pause();
        stopAtS = Infinity;
      }
      if (!video.paused) frame = requestAnimationFrame(follow);
    };
    const listening = new AbortController();
    for (const name of ["play", "seeking"]) video.addEventListener(name, follow, { signal: listening.signal });
    if (!video.paused) follow();
    return () => {
      listening.abort();
      cancelAnimationFrame(frame);
    };
  }, [cue, visible, loaded, onTime]);

  return (
    <>
      {/* Without a picture, browsers draw subtitles under their controls, or not at all. */}
      {visible && !hasPicture && (
        <p className="spoken" dir="auto">
          {subtitle || <AudioLines />}
        </p>
      )}
      {/* oxlint-disable-next-line jsx-a11y/media-has-caption -- the tracks come from a list */}
      <video
        ref={element}
        src={isStream ? undefined : src}
        aria-label={label}
        hidden={!visible}
        controls
        playsInline
        preload="metadata"
        onError={({ target }) => target === element.current && void explain(element.current)}
        onSeeking={() => setWaiting(true)}
        onSeeked={() => setWaiting(false)}
        onLoadedData={({ currentTarget }) => setWaiting(currentTarget.seeking || (!!cue && !loaded))}
        onLoadedMetadata={({ currentTarget }) => checkMetadata(currentTarget)}
      >
        {tracks.map(({ isShown, ...track }, index) => (
          <track key={track.src} kind="captions" ref={index === 0 && isShown ? showTrack : undefined} {...track} />
        ))}
      </video>
      {isWaiting && placeholder}
      {visible && fault && (
        <div className="screen-fault" role="alert">
          <p>{FAULTS[fault]}</p>
          <button className="button" onClick={reload}>
            Load it again
          </button>
        </div>
      )}
    </>
  );
}
