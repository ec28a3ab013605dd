import type { ReactNode } from "react";

import type { JobWithResult } from "../api/types";
import { ErrorNotice } from "../ui/Notice";
import { useApplyEdits } from "./applyEdits";
import { useHasEdits } from "./edits";
import { dependsOnClips, type Download } from "./files";

interface Props {
  job: JobWithResult;
  file: Pick<Download, "path" | "url" | "saveAs">;
  className?: string;
  children: ReactNode;
}

/** Never gives a file that the user's edits have outdated: it has the file cut again first. */
export function DownloadLink({ job, file: { path, url, saveAs }, className, children }: Props) {
  const hasEdits = useHasEdits(job.id);
  const recut = useApplyEdits(job);
  if (!hasEdits || !path || !dependsOnClips(path)) {
    return (
      <a className={className} href={url} download={saveAs}>
        {children}
      </a>
    );
  }
  return (
    <>
      <button className={className} disabled={recut.disabled} onClick={() => recut.apply(path)}>
        {children}
      </button>
      <ErrorNotice error={recut.error} />
    </>
  );
}
