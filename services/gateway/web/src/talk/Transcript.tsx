import { Pencil, Plus, RefreshCw } from "lucide-react";
import { memo, useCallback, useState } from "react";

import { useTranscript } from "../api/queries";
import type { GivenSentence, JobWithResult, Sentence } from "../api/types";
import { clock, count } from "../format";
import { useApplyEdits } from "../job/applyEdits";
import type { Editor } from "../job/edits";
import { hasFile, ofVideo } from "../job/files";
import type { Playback } from "../job/playback";
import { IconButton } from "../ui/IconButton";
import { ErrorNotice } from "../ui/Notice";
import { TextEdit } from "../ui/TextEdit";

/** What the API takes for a sentence that was never said. */
const NO_WORDS = "-";

interface Props {
  job: JobWithResult;
  editor: Editor;
  playback: Playback;
}

/** That of the video which the player is in. */
export function Transcript({ job, editor, playback }: Props) {
  const video = playback.use((state) => state.video);
  const path = ofVideo(job, "transcript.json", video);
  const { data: sentences = [], error } = useTranscript(job.id, path, hasFile(job, path));
  const current = playback.use(({ timeS }) => sentences.findLast(({ start_s }) => start_s <= timeS + 0.05));
  const [ticked, setTicked] = useState<Sentence[]>([]);
  const [corrections, setCorrections] = useState(new Map<Sentence, GivenSentence>());
  const recut = useApplyEdits(job);

  const onTick = useCallback((sentence: Sentence, isTicked: boolean) => {
    setTicked((before) => (isTicked ? [...before, sentence] : before.filter((other) => other !== sentence)));
  }, []);
  const onCorrect = useCallback(
    (sentence: Sentence, text: string) =>
      setCorrections((before) => {
        const { start_s, end_s } = sentence;
        const after = new Map(before).set(sentence, { video, start_s, end_s, text: text || NO_WORDS });
        if (text === sentence.text) after.delete(sentence);
        return after;
      }),
    [video],
  );
  const selected = sentences.filter((sentence) => ticked.includes(sentence));

  /** Sentences that follow each other become one clip. */
  function addClips() {
    const runs: { video: number; start_s: number; end_s: number }[] = [];
    for (const [number, sentence] of sentences.entries()) {
      if (!selected.includes(sentence)) continue;
      const run = ticked.includes(sentences[number - 1] as Sentence) ? runs.at(-1) : undefined;
      if (run) run.end_s = Math.max(run.end_s, sentence.end_s);
      else runs.push({ video, start_s: sentence.start_s, end_s: sentence.end_s });
    }
    editor.addSpans(runs);
    setTicked([]);
  }

  return (
    <>
      <ErrorNotice error={error ?? recut.error} />
      {!hasFile(job, path) && <p className="muted">Nothing is said in this video.</p>}
      <ol className="scrolling" aria-label="Sentences">
        {sentences.map((sentence, number) => (
          <SentenceRow
            key={`${video} ${number}`}
            sentence={sentence}
            video={video}
            corrected={corrections.get(sentence)?.text}
            isCurrent={sentence === current}
            isTicked={ticked.includes(sentence)}
            playback={playback}
            onTick={onTick}
            onCorrect={onCorrect}
          />
        ))}
      </ol>
      <div className="actions">
        <button className="button" aria-disabled={!selected.length} onClick={() => selected.length && addClips()}>
          <Plus /> Make a clip of the ticked ones
        </button>
        {corrections.size > 0 && (
          <button
            className="button primary"
            disabled={recut.isPending}
            onClick={() => recut.correct([...corrections.values()])}
          >
            <RefreshCw /> Re-cut with {count(corrections.size, "correction")}
          </button>
        )}
      </div>
    </>
  );
}

interface RowProps {
  sentence: Sentence;
  video: number;
  corrected?: string;
  isCurrent: boolean;
  isTicked: boolean;
  playback: Playback;
  onTick: (sentence: Sentence, isTicked: boolean) => void;
  onCorrect: (sentence: Sentence, text: string) => void;
}

const SentenceRow = memo(function SentenceRow(props: RowProps) {
  const { sentence, video, corrected, isCurrent, isTicked, playback, onTick, onCorrect } = props;
  const [editing, setEditing] = useState(false);
  const [at, text] = [clock(sentence.start_s), corrected ?? sentence.text];
  return (
    <li className="sentence" aria-current={isCurrent || undefined}>
      <label className="check">
        <input
          type="checkbox"
          aria-label={`Tick the sentence at ${at}`}
          checked={isTicked}
          onChange={(event) => onTick(sentence, event.target.checked)}
        />
      </label>
      {editing ? (
        <TextEdit
          label="What is really said"
          text={text}
          onSave={(typed) => onCorrect(sentence, typed)}
          onEnd={() => setEditing(false)}
        />
      ) : (
        <button className="moment" onClick={() => playback.playFrom(video, sentence.start_s)}>
          <small>{at}</small>
          <span dir="auto">
            {sentence.speaker && <strong>{sentence.speaker}: </strong>}
            {text} {corrected && <span className="badge edited">Corrected</span>}
          </span>
        </button>
      )}
      <IconButton icon={Pencil} label={`Correct the sentence at ${at}`} onClick={() => setEditing(true)} />
    </li>
  );
});
