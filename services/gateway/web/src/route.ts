/** The address after `#` names the open job, so a reload or a shared link returns to it. */

import { useEffect, useSyncExternalStore } from "react";

export const HOME = "#/";

export const jobLink = (id: string) => `#/jobs/${id}`;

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
