import { RefreshCw } from "lucide-react";
import { useState } from "react";

import { thumbnailUrl } from "../api/client";
import { useRecut } from "../api/queries";
import type { JobWithResult } from "../api/types";
import { ChoiceFields } from "../choices/ChoiceFields";
import { toChoices, toOptions } from "../choices/choices";
import { ErrorNotice } from "../ui/Notice";
import { CropPreview } from "./CropPreview";

export function Recut({ job, hasEdits }: { job: JobWithResult; hasEdits: boolean }) {
  const [choices, setChoices] = useState(() => toChoices(job.options));
  const recut = useRecut(job.id);

  return (
    <form
      className="panel stack"
      aria-label="Try another cut"
      onSubmit={(event) => {
        event.preventDefault();
        recut.mutate(toOptions(choices));
      }}
    >
      <h2>Try another cut</h2>
      <ChoiceFields
        choices={choices}
        onChange={setChoices}
        frameUrl={job.result.videos[0]?.width ? thumbnailUrl(job.id, 0, 0) : undefined}
        cropPreview={choices.shape !== "source" && <CropPreview job={job} aspect={choices.shape} />}
      />
      <ErrorNotice error={recut.error} />
      <div className="heading-row wrapping">
        <button className="button primary" disabled={recut.isPending}>
          <RefreshCw /> Choose clips again
        </button>
        <small>
          {hasEdits ? "The new cut starts afresh. Your edits stay with this one." : "This cut is kept too."}
        </small>
      </div>
    </form>
  );
}
