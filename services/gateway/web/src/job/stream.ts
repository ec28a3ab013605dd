/** Plays a video's playable copy, which comes by HLS. */

// Each segment costs the server a decode, so few are asked for ahead.
const AHEAD_S = 8;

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
      startPosition: startS,
      maxBufferLength: AHEAD_S,
      maxMaxBufferLength: AHEAD_S,
      // The page's Content-Security-Policy allows no worker.
      enableWorker: false,
      // The first byte comes only once a whole segment is encoded, which the gateway waits 50 s for.
      fragLoadPolicy: {
        default: { ...Hls.DefaultConfig.fragLoadPolicy.default, maxTimeToFirstByteMs: 60_000, errorRetry: ONE_RETRY },
      },
    });
    stopping.signal.addEventListener("abort", () => hls.destroy());
    hls.on(Events.ERROR, (_event, { fatal, type }) => {
      if (fatal) onFault(type === ErrorTypes.NETWORK_ERROR ? "unloaded" : "unplayable");
    });
    hls.loadSource(url);
    hls.attachMedia(video);
  }

  start().catch(() => onFault("unloaded"));
  return () => stopping.abort();
}

const ONE_RETRY = { maxNumRetry: 1, retryDelayMs: 1000, maxRetryDelayMs: 1000 };

/** The library is as large as the rest of the page, and most videos never need it. */
export const loadPlayer = () => import("hls.js/light");
