/** Where the user is in the library, so that coming back from a video returns to the same place. */

import { useEffect } from "react";
import { create } from "zustand";

import { onKeyForgotten } from "../api/key";
import type { Hit } from "../api/types";
import { openJobId } from "../route";

export const LIBRARY_HEADING = "library-heading";

interface Browsing {
  filter: string;
  /** The words that were searched for. */
  search: string;
  /** The hits for a reel, in the order in which they were ticked. They may be of several searches. */
  gathered: Hit[];
  scrollPx: number;
}

export const useBrowsing = create<Browsing>(() => ({ filter: "", search: "", gathered: [], scrollPx: 0 }));

onKeyForgotten(() => useBrowsing.setState(useBrowsing.getInitialState()));

export function useKeptScroll() {
  useEffect(() => {
    scrollTo(0, useBrowsing.getState().scrollPx);
    const remember = () => openJobId() || useBrowsing.setState({ scrollPx: scrollY });
    addEventListener("scroll", remember);
    return () => removeEventListener("scroll", remember);
  }, []);
}
