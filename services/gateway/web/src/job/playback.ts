/** What the player shows. Its position is always told as a time in a source video, also while the reel plays. */

import { create } from "zustand";

import { type Clip, covers, type Span } from "../api/types";

export type Showing = "reel" | "source";

/** An order for the visible screen, in that screen's own time. */
export interface Cue {
  atS: number;
  playUntilS?: number;
}

interface State {
  showing: Showing;
  video: number;
  timeS: number;
  cue: Cue | null;
  /** Indexes of the source videos that this browser cannot decode. */
  unplayable: number[];
}

// A frame that lies just on a cut may belong to either clip.
const PAST_CUT_S = 0.02;

export class Playback {
  readonly use = create<State>(() => ({ showing: "source", video: 0, timeS: 0, cue: null, unplayable: [] }));
  #reelClips: Clip[] = [];

  get state() {
    return this.use.getState();
  }

  /** The reel takes the screen, unless the user has begun to watch the source. */
  addReel(clips: Clip[]) {
    this.#reelClips = clips;
    if (this.state.timeS > 0 && this.#canPlay(this.state.video)) return;
    this.use.setState({ showing: "reel", cue: null });
    this.reached(0);
  }

  show(showing: Showing) {
    const { video, timeS } = this.state;
    if (showing === "source") this.seek(video, timeS);
    else this.use.setState({ showing, cue: { atS: this.#inReel(video, timeS) ?? 0 } });
  }

  /** Shows this moment in the source. If that cannot be played, then in the reel if it is there, or as a still. */
  seek(video: number, timeS: number) {
    if (this.#canPlay(video))
      return this.use.setState({ showing: "source", video, timeS, cue: { atS: timeS + PAST_CUT_S } });
    const atS = this.#inReel(video, timeS);
    this.use.setState({ showing: atS === null ? "source" : "reel", video, timeS, cue: atS === null ? null : { atS } });
  }

  playFrom(video: number, timeS: number) {
    this.play({ video, start_s: timeS, end_s: Infinity }, true);
  }

  /** Plays one clip. The reel has it only as it was before any trimming. */
  play({ video, start_s, end_s }: Span, trimmed: boolean, original?: Clip) {
    const fromReel = !this.#canPlay(video) || (this.state.showing === "reel" && !trimmed);
    if (fromReel && original && this.#reelClips.includes(original)) {
      const cue = { atS: (original.reel_start_s ?? 0) + PAST_CUT_S, playUntilS: original.reel_end_s ?? 0 };
      this.use.setState({ showing: "reel", video, timeS: original.start_s, cue });
    } else if (this.#canPlay(video)) {
      this.use.setState({
        showing: "source",
        video,
        timeS: start_s,
        cue: { atS: start_s + PAST_CUT_S, playUntilS: end_s },
      });
    } else this.seek(video, start_s);
  }

  /** The visible screen reports its own time. */
  reached(screenS: number) {
    if (this.state.showing === "source") return this.use.setState({ timeS: screenS });
    const clip = this.#reelClips.findLast(({ reel_start_s }) => (reel_start_s ?? 0) <= screenS);
    if (!clip) return;
    const timeS = Math.min(clip.start_s + screenS - (clip.reel_start_s ?? 0), clip.end_s - PAST_CUT_S);
    this.use.setState({ video: clip.video, timeS });
  }

  cannotPlay(video: number) {
    this.use.setState(({ unplayable }) => ({ unplayable: [...new Set([...unplayable, video])] }));
    if (this.state.showing === "source") this.seek(video, this.state.timeS);
  }

  #canPlay(video: number) {
    return !this.state.unplayable.includes(video);
  }

  #inReel(video: number, timeS: number): number | null {
    const clip = this.#reelClips.find((candidate) => covers(candidate, video, timeS));
    return clip ? (clip.reel_start_s ?? 0) + Math.max(timeS - clip.start_s, PAST_CUT_S) : null;
  }
}
