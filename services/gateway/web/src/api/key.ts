/** The API key. Unlike a cookie, the browser's storage is private to this host and port. */

import { create } from "zustand";

const STORED_AS = "keyclip.key";

export const useKey = create<{ key: string | null; refused: boolean }>(() => ({
  key: sessionStorage.getItem(STORED_AS) ?? localStorage.getItem(STORED_AS),
  refused: false,
}));

export function keepKey(key: string, afterClosing: boolean) {
  (afterClosing ? localStorage : sessionStorage).setItem(STORED_AS, key);
  useKey.setState({ key, refused: false });
}

export function forgetKey({ refused }: { refused: boolean }) {
  sessionStorage.removeItem(STORED_AS);
  localStorage.removeItem(STORED_AS);
  useKey.setState({ key: null, refused });
}
