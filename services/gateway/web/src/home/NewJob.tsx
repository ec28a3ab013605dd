import { ArrowUp, AudioLines, FileText, Film, Plus, Upload, X } from "lucide-react";

import { ChoiceFields } from "../choices/ChoiceFields";
import { toOptions } from "../choices/choices";
import { date, size } from "../format";
import { Chips } from "../ui/Chips";
import { IconButton } from "../ui/IconButton";
import { Notice } from "../ui/Notice";
import { fileKey, GROUPINGS, isSound, pick, usePicked } from "./picked";
import { isTranscript, recordingsOf } from "./transcripts";
import { startUploads } from "./uploads";

/** Times in file names are read in it. A browser that does not know its zone leaves that to the server. */
const timeZone = () => /^(?!Etc\/Unknown)[A-Z].*/.exec(Intl.DateTimeFormat().resolvedOptions().timeZone)?.[0] ?? null;

export function NewJob() {
  const { files, folders, choices, grouping } = usePicked();
  const setFiles = (changed: File[]) => usePicked.setState({ files: changed, folders: [] });
  const recordings = recordingsOf(files);
  const combined = recordings.length > 1 && grouping === "together";
  const ownerOf = (file: File) => recordings.find(({ transcript }) => transcript === file)?.file;

  function start() {
    const groups = combined ? [recordings] : recordings.map((recording) => [recording]);
    startUploads(
      groups.map((group) => ({
        files: group.map(({ file }) => file),
        transcripts: group.map(({ transcript }) => transcript),
        options: { ...toOptions(choices), order: "given", time_zone: timeZone() },
      })),
    );
    // These belong to one video, and would spoil the next.
    usePicked.setState({ files: [], folders: [], choices: { ...choices, query: "", vocabulary: "", audioTrack: "" } });
    scrollTo(0, 0);
  }

  return (
    <form
      className="panel stack"
      aria-label="New summary"
      onSubmit={(event) => {
        event.preventDefault();
        start();
      }}
    >
      {files.length > 0 && (
        <ul className="rows" aria-label="Chosen files">
          {files.map((file, index) => (
            <li key={fileKey(file)}>
              {isTranscript(file) ? (
                <FileText className="emblem" />
              ) : isSound(file) ? (
                <AudioLines className="emblem" />
              ) : (
                <Film className="emblem" />
              )}
              <div className="grow">
                <strong>{file.name}</strong>
                <small>
                  {ownerOf(file)
                    ? `The transcript of ${ownerOf(file)?.name}`
                    : `${size(file.size)} · ${date(file.lastModified)}`}
                </small>
              </div>
              {combined && !ownerOf(file) && (
                <IconButton
                  icon={ArrowUp}
                  label={`Move ${file.name} earlier`}
                  disabled={index === 0}
                  onClick={() => setFiles(files.toSpliced(index, 1).toSpliced(index - 1, 0, file))}
                />
              )}
              <IconButton icon={X} label={`Remove ${file.name}`} onClick={() => setFiles(files.toSpliced(index, 1))} />
            </li>
          ))}
        </ul>
      )}
      <label className={files.length ? "dropzone slim" : "dropzone"}>
        {/* No `accept`: the server reads more formats than a browser can name. */}
        <input
          type="file"
          multiple
          className="unseen"
          onChange={(event) => {
            pick([...(event.target.files ?? [])]);
            event.target.value = "";
          }}
        />
        {files.length ? (
          <>
            <Plus /> Add more
          </>
        ) : (
          <>
            <Upload className="emblem" />
            <strong>Drop videos here</strong>
            <span className="button primary">Choose files</span>
            <small>One or several, in almost any format. Sound recordings and transcripts work too.</small>
          </>
        )}
      </label>
      {folders.map((folder) => (
        <Notice key={folder} kind="error">
          “{folder}” is a folder. Open it, and drop the videos in it.
        </Notice>
      ))}
      {recordings.length > 1 && (
        <Chips
          legend="Make"
          labels={GROUPINGS}
          value={grouping}
          onChange={(chosen) => usePicked.setState({ grouping: chosen })}
        />
      )}
      {files.length > 0 && (
        <>
          <ChoiceFields choices={choices} onChange={(changed) => usePicked.setState({ choices: changed })} />
          <button className="button primary large">Summarise</button>
        </>
      )}
    </form>
  );
}
