/** The API key. Each tab has its own. Unlike a cookie, the browser's storage is private to this host and port. */

import { create } from "zustand";

const STORED_AS = "keyclip.key";
const SIGN_OUTS = "keyclip.sign-outs";
const SLOT_COUNT = 65521;

/** Tells one browser's few keys apart. It is too short to give a key away. */
export const slotOf = (key: string) =>
  key
    .split("")
    .reduce((hash, letter) => (hash * 257 + letter.charCodeAt(0)) % SLOT_COUNT, 0)
    .toString(36);

// All tabs share a count of each key's sign-outs, and a tab notes it at signing in. Unlike a message, this also
// reaches a tab that is asleep, on another site, or closed and opened again.
const signOutsOf = (key: string) => `${SIGN_OUTS}.${slotOf(key)}`;
const signOutCount = (key: string) => Number(localStorage.getItem(signOutsOf(key)));

export const useKey = create<{ key: string | null; refused: boolean }>(() => ({ key: null, refused: false }));

export function keepKey(key: string, afterClosing: boolean) {
  if (afterClosing) localStorage.setItem(STORED_AS, key);
  sessionStorage.setItem(STORED_AS, key);
  sessionStorage.setItem(SIGN_OUTS, String(signOutCount(key)));
  useKey.setState({ key, refused: false });
}

export function forgetKey({ refused }: { refused: boolean }) {
  if (refused && localStorage.getItem(STORED_AS) === useKey.getState().key) localStorage.removeItem(STORED_AS);
  sessionStorage.removeItem(STORED_AS);
  useKey.setState({ key: null, refused });
}

export function signOtherTabsOut(key: string) {
  // Whichever key is remembered would sign the next visitor in.
  localStorage.removeItem(STORED_AS);
  localStorage.setItem(signOutsOf(key), String(signOutCount(key) + 1));
}

/** This tab's key, unless any tab has signed out of it since. */
export function validKey(): string | null {
  const key = sessionStorage.getItem(STORED_AS);
  if (key === null || signOutCount(key) === Number(sessionStorage.getItem(SIGN_OUTS))) return key;
  forgetKey({ refused: false });
  return null;
}

/** For whatever must not pass from one key's user to the next. */
export const onKeyForgotten = (clear: () => void) =>
  useKey.subscribe(({ key }, before) => {
    if (before.key !== null && key !== before.key) clear();
  });

for (const name of ["storage", "pageshow"]) addEventListener(name, validKey);

const earlierKey = validKey() ?? localStorage.getItem(STORED_AS);
if (earlierKey) keepKey(earlierKey, false);
