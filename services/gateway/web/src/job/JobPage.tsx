import { ArrowLeft, Download, SearchX } from "lucide-react";
import { useEffect } from "react";

import { ApiError } from "../api/client";
import { useEntry, useJob } from "../api/queries";
import { cutNumber, isActive, type Job, type JobWithResult, previousCut, totalS } from "../api/types";
import { describe } from "../choices/choices";
import { count, date, length, percent } from "../format";
import { HOME, jobLink, useTitle } from "../route";
import { CopyButton } from "../ui/CopyButton";
import { Heading } from "../ui/Heading";
import { ErrorNotice } from "../ui/Notice";
import { downloadWantedFile } from "./applyEdits";
import { DeleteButton } from "./DeleteButton";
import { DownloadLink } from "./DownloadLink";
import { forgetAppliedEdits } from "./edits";
import { hasFile, REEL, resultFile } from "./files";
import { JobProgress } from "./JobProgress";
import { Result } from "./Result";
import { Stopped } from "./Stopped";

const hasResult = (job: Job): job is JobWithResult =>
  job.result !== null && (isActive(job) || job.status === "succeeded");

export function JobPage({ id }: { id: string }) {
  const { data: job, error } = useJob(id);
  useTitle(job && (isActive(job) ? `${percent(job.progress.fraction)} ${job.name}` : job.name));
  useEffect(() => job && forgetAppliedEdits(job), [job]);
  useEffect(() => {
    if (job && hasResult(job)) downloadWantedFile(job);
  }, [job]);

  if (error instanceof ApiError && error.status === 404) {
    return (
      <div className="panel message">
        <SearchX className="emblem" />
        <Heading>This summary is not here</Heading>
        <p className="muted">It may have been deleted, or made with another API key.</p>
        <a className="button primary" href={HOME}>
          See your videos
        </a>
      </div>
    );
  }
  if (!job) return <ErrorNotice error={error} />;

  return (
    <div className={hasResult(job) ? "stack" : "narrow stack"}>
      <Header job={job} />
      <ErrorNotice error={error} />
      {isActive(job) && <JobProgress job={job} />}
      <span className="unseen" role="status">
        {job.status === "succeeded" && "The summary is ready."}
      </span>
      {hasResult(job) && <Result job={job} />}
      {(job.status === "failed" || job.status === "canceled") && <Stopped job={job} />}
    </div>
  );
}

function Header({ job }: { job: Job }) {
  const entry = useEntry(job.id).data;
  const name = entry?.name ?? job.name;
  const previous = previousCut(job, entry);
  const number =
    entry && entry.cut_count > 1 && entry.cuts.some(({ id }) => id === job.id) ? [`Cut ${cutNumber(entry, job)}`] : [];
  return (
    <div className="job-header">
      <nav aria-label="Back">
        <a href={HOME}>
          <ArrowLeft /> Your videos
        </a>
        {previous && <a href={jobLink(previous.id)}>Previous cut</a>}
      </nav>
      <div className="grow">
        <Heading>{name}</Heading>
        <p className="muted">
          {[...number, hasResult(job) ? outcome(job) : date(job.created_at), ...describe(job.options)].join(" · ")}
        </p>
      </div>
      <div className="actions">
        {hasResult(job) && hasFile(job, REEL) && (
          <DownloadLink className="button primary" job={job} file={resultFile(job, REEL)}>
            <Download /> Download reel
          </DownloadLink>
        )}
        <CopyButton text={location.href} label="Copy link" />
        <DeleteButton job={job} name={name} />
      </div>
    </div>
  );
}

function outcome({ result: { clips, videos } }: JobWithResult): string {
  const whole = length(videos.reduce((sum, video) => sum + video.duration_s, 0));
  return clips.length ? `${count(clips.length, "clip")}, ${length(totalS(clips))} out of ${whole}` : whole;
}
