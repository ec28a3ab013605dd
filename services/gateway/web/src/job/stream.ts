/** Plays a video's playable copy, which comes by HLS. */

// Each segment costs the server a decode, so few are asked for ahead.
const AHEAD_S = 8;
// After a jump, the moment's still has the server's cores first. A drag along the timeline asks for no segment at all.
const STILL_FIRST_MS = 200;
const ONE_RETRY = { maxNumRetry: 1, retryDelayMs: 1000, maxRetryDelayMs: 1000 };

/** Returns what stops it. */
export function playStream(
  video: HTMLVideoElement,
  url: string,
  startS: number,
  onFault: (fault: "unloaded" | "unplayable") => void,
): () => void {
  const stopping = new AbortController();

  async function start() {
    const { default: Hls, ErrorTypes, Events } = await loadPlayer();
    if (stopping.signal.aborted) return;
    // iPhones before iOS 17.1 lack Media Source Extensions, and play HLS by themselves.
    if (!Hls.isSupported()) return void (video.src = url);
    const hls = new Hls({
      autoStartLoad: false,
      maxBufferLength: AHEAD_S,
      maxMaxBufferLength: AHEAD_S,
      // The page's Content-Security-Policy allows no worker.
      enableWorker: false,
      // The first byte comes only once a whole segment is encoded, which the gateway waits 50 s for.
      fragLoadPolicy: {
        default: { ...Hls.DefaultConfig.fragLoadPolicy.default, maxTimeToFirstByteMs: 60_000, errorRetry: ONE_RETRY },
      },
    });
    let waiting: number | undefined;
    function loadSoon(timeS: number) {
      hls.stopLoad();
      clearTimeout(waiting);
      waiting = setTimeout(() => hls.startLoad(timeS), STILL_FIRST_MS);
    }
    hls.once(Events.MANIFEST_PARSED, () => loadSoon(startS));
    video.addEventListener("seeking", () => isBuffered(video) || loadSoon(video.currentTime), {
      signal: stopping.signal,
    });
    stopping.signal.addEventListener("abort", () => {
      clearTimeout(waiting);
      hls.destroy();
    });
    hls.on(Events.ERROR, (_event, { fatal, type }) => {
      if (fatal) onFault(type === ErrorTypes.NETWORK_ERROR ? "unloaded" : "unplayable");
    });
    hls.loadSource(url);
    hls.attachMedia(video);
  }

  start().catch(() => onFault("unloaded"));
  return () => stopping.abort();
}

const isBuffered = ({ buffered, currentTime }: HTMLVideoElement) =>
  Array.from(
    { length: buffered.length },
    (_, range) => buffered.start(range) <= currentTime && currentTime < buffered.end(range),
  ).includes(true);

/** The library is as large as the rest of the page, and most videos never need it. */
export const loadPlayer = () => import("hls.js/light");
