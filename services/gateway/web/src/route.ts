/** The address after `#` names the open job, so a reload or a shared link returns to it. */

import { useEffect, useSyncExternalStore } from "react";

import type { Span } from "./api/types";

export const HOME = "#/";

export const jobLink = (id: string) => `#/jobs/${id}`;

/** Opens a job, and plays this stretch of its original. */
export const momentLink = (id: string, { video, start_s, end_s }: Span) =>
  `${jobLink(id)}?play=${video},${start_s},${end_s}`;

export function linkedMoment(): Span | undefined {
  const [, video, start, end] = /\?play=(\d+),([\d.]+),([\d.]+)$/.exec(location.hash) ?? [];
  const moment = { video: Number(video), start_s: Number(start), end_s: Number(end) };
  return moment.start_s < moment.end_s ? moment : undefined;
}

export const openJobId = () => /^#\/jobs\/(\w+)/.exec(location.hash)?.[1];

export function go(link: string) {
  location.hash = link;
}

function onNavigation(notify: () => void) {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

export const useOpenJobId = () => useSyncExternalStore(onNavigation, openJobId);

export function useTitle(title?: string) {
  useEffect(() => {
    document.title = title ? `${title} · Keyclip` : "Keyclip";
  }, [title]);
}
