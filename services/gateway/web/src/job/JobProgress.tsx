import { Circle, CircleCheck, LoaderCircle } from "lucide-react";

import { useCancel } from "../api/queries";
import type { Job } from "../api/types";
import { percent } from "../format";
import { ErrorNotice, Notice } from "../ui/Notice";
import { steps } from "./progress";

export function JobProgress({ job }: { job: Job }) {
  const cancel = useCancel(job.id);
  const all = steps(job);
  const { waiting } = job.progress;
  const current = all.find((step) => !step.done);

  return (
    <section className="panel stack" aria-label="Progress">
      <div className="heading-row">
        <h2 aria-live="polite">{waiting ? "Waiting" : (current?.label ?? "Finishing")}…</h2>
        <span className="muted grow">{percent(job.progress.fraction)}</span>
        <button className="button" disabled={cancel.isPending} onClick={() => cancel.mutate()}>
          Cancel
        </button>
      </div>
      <progress aria-label="The whole job" value={job.progress.fraction} />
      {waiting && <Notice>{waiting}</Notice>}
      <ol className="steps">
        {all.slice(1).map((step) => (
          <li key={step.label} aria-current={step === current ? "step" : undefined} data-done={step.done}>
            {step.done ? (
              <CircleCheck />
            ) : step === current && !waiting ? (
              <LoaderCircle className="spin" />
            ) : (
              <Circle />
            )}
            {step.label}
            {step.done && <span className="unseen">, done</span>}
          </li>
        ))}
      </ol>
      {!job.result && <small>You can close this tab: the work goes on, and this address leads back to it.</small>}
      <ErrorNotice error={cancel.error} />
    </section>
  );
}
