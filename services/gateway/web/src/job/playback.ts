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
  /** Indexes of the source videos that this browser cannot decode. A copy of each plays instead. */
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
    if (this.state.timeS > 0) return;
    this.use.setState({ showing: "reel", cue: null });
    this.reached(0);
  }

  show(showing: Showing) {
    const { video, timeS } = this.state;
    if (showing === "source") this.seek(video, timeS);
    else this.use.setState({ showing, cue: { atS: this.#inReel(video, timeS) ?? 0 } });
  }

  /** Shows this moment in the source. */
  seek(video: number, timeS: number) {
    this.use.setState({ showing: "source", video, timeS, cue: { atS: timeS + PAST_CUT_S } });
  }

  playFrom(video: number, timeS: number) {
    this.play({ video, start_s: timeS, end_s: Infinity }, true);
  }

  /** Plays one clip. The reel has it only as it was before any trimming. */
  play({ video, start_s, end_s }: Span, trimmed: boolean, original?: Clip) {
    if (this.state.showing === "reel" && !trimmed && original && this.#reelClips.includes(original)) {
      const cue = { atS: (original.reel_start_s ?? 0) + PAST_CUT_S, playUntilS: original.reel_end_s ?? 0 };
      this.use.setState({ video, timeS: original.start_s, cue });
    } else {
      const cue = { atS: start_s + PAST_CUT_S, playUntilS: end_s };
      this.use.setState({ showing: "source", video, timeS: start_s, cue });
    }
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
  }

  #inReel(video: number, timeS: number): number | null {
    const clip = this.#reelClips.find((candidate) => covers(candidate, video, timeS));
    return clip ? (clip.reel_start_s ?? 0) + Math.max(timeS - clip.start_s, PAST_CUT_S) : null;
  }
}
