/** Pairs the chosen transcripts with the chosen videos. */

export interface Recording {
  /** A video, a sound file, or a transcript that belongs to neither. */
  file: File;
  transcript?: File;
}

export const isTranscript = (file: File) => /\.(srt|vtt)$/i.test(file.name);

/** Zoom adds the view and its size to a video's name, and not to its transcript's. */
const stem = (file: File) => file.name.toLowerCase().replace(/((_(gallery|avo|gvo|as))?_\d+x\d+)?\.[^.]*$/, "");

/** A transcript goes with the video that it is named after, or with the only one. */
export function recordingsOf(files: File[]): Recording[] {
  const videos = files.filter((file) => !isTranscript(file));
  const transcripts = new Map<File, File>();
  for (const transcript of files.filter(isTranscript)) {
    const named = videos.filter((video) => transcript.name.toLowerCase().startsWith(`${stem(video)}.`));
    const [closest] = named.toSorted((first, second) => stem(second).length - stem(first).length);
    const video = closest ?? (files.length === 2 ? videos[0] : undefined);
    if (video && !transcripts.has(video)) transcripts.set(video, transcript);
  }
  const paired = new Set(transcripts.values());
  return files.filter((file) => !paired.has(file)).map((file) => ({ file, transcript: transcripts.get(file) }));
}
