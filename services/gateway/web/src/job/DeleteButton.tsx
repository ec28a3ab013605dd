import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useId, useState } from "react";

import { deleteJob } from "../api/client";
import { queryClient, refreshJobs } from "../api/queries";
import type { Job } from "../api/types";
import { LIBRARY_HEADING } from "../library/browsing";
import { HOME, openJobId } from "../route";
import { IconButton } from "../ui/IconButton";
import { ErrorNotice } from "../ui/Notice";
import { forgetEdits } from "./edits";

export function DeleteButton({ job, name }: { job: Job; name: string }) {
  const [asking, setAsking] = useState(false);
  const titleId = useId();
  const remove = useMutation({
    mutationFn: () => deleteJob(job.id),
    onSuccess: async () => {
      forgetEdits(job.id);
      if (openJobId() === job.id) location.replace(HOME);
      queryClient.removeQueries({ queryKey: ["job", job.id] });
      queryClient.removeQueries({ queryKey: ["search"] });
      queryClient.removeQueries({ queryKey: ["entry"], type: "inactive" });
      await refreshJobs();
      // The button that had the focus goes with its row.
      setTimeout(
        () =>
          (document.getElementById(LIBRARY_HEADING) ?? document.querySelector("h1"))?.focus({ preventScroll: true }),
        50,
      );
    },
  });

  return (
    <>
      <IconButton icon={Trash2} label={`Delete ${name}`} onClick={() => setAsking(true)} />
      {asking && (
        <dialog ref={(dialog) => dialog?.showModal()} aria-labelledby={titleId} onClose={() => setAsking(false)}>
          <h2 id={titleId}>Delete this summary?</h2>
          <p>
            The clips, reel and edits of <strong>{name}</strong> go for good. Other cuts of it stay, and so does the
            original on your device.
          </p>
          <ErrorNotice error={remove.error} />
          <form method="dialog" className="actions">
            <button className="button">Keep it</button>
            <button type="button" className="button danger" disabled={remove.isPending} onClick={() => remove.mutate()}>
              Delete
            </button>
          </form>
        </dialog>
      )}
    </>
  );
}
