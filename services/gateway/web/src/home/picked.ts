/** The files that wait to be sent, with the choices for them, and dropping files anywhere on the page. */

import { useEffect, useState } from "react";
import { create } from "zustand";

import { onKeyForgotten } from "../api/key";
import { DEFAULT_CHOICES } from "../choices/choices";
import { useBrowsing } from "../library/browsing";
import { go, HOME } from "../route";

export const GROUPINGS = { together: "One combined reel", apart: "A summary for each" };

export const usePicked = create(() => ({
  files: [] as File[],
  folders: [] as string[],
  choices: DEFAULT_CHOICES,
  grouping: "together" as keyof typeof GROUPINGS,
}));

onKeyForgotten(() => usePicked.setState(usePicked.getInitialState()));

export const fileKey = (file: File) => `${file.name}/${file.size}/${file.lastModified}`;

export const isSound = (file: File) => file.type.startsWith("audio/");

export function pick(added: File[], folders: string[] = []) {
  const files = new Map([...usePicked.getState().files, ...added].map((file) => [fileKey(file), file]));
  usePicked.setState({ files: [...files.values()], folders });
}

/** Returns whether files are being dragged over the page. */
export function useFileDrop(): boolean {
  // Each element that a drag crosses sends its own enter and leave.
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    const listening = new AbortController();
    function on(name: "dragenter" | "dragover" | "dragleave" | "drop", handle?: (dragged: DataTransfer) => void) {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        handle?.(event.dataTransfer);
      };
      addEventListener(name, listener, { signal: listening.signal });
    }
    on("dragenter", () => setDepth((before) => before + 1));
    on("dragover");
    on("dragleave", () => setDepth((before) => Math.max(before - 1, 0)));
    on("drop", ({ items, files }) => {
      const entries = [...items].map((item) => item.webkitGetAsEntry());
      const folders = entries.flatMap((entry) => (entry?.isDirectory ? entry.name : []));
      setDepth(0);
      pick(
        [...files].filter((file) => !folders.includes(file.name)),
        folders,
      );
      useBrowsing.setState({ scrollPx: 0 });
      scrollTo(0, 0);
      go(HOME);
    });
    return () => listening.abort();
  }, []);
  return depth > 0;
}
