import { useMutation } from "@tanstack/react-query";
import { LogOut, Upload } from "lucide-react";

import { closeSession } from "./api/client";
import { forgetKey, signOtherTabsOut, useKey } from "./api/key";
import { useSession } from "./api/queries";
import { Home } from "./home/Home";
import { useFileDrop } from "./home/picked";
import { useOwnUploads } from "./home/uploads";
import { JobPage } from "./job/JobPage";
import { KeyForm } from "./KeyForm";
import logo from "./logo.svg";
import { HOME, useOpenJobId } from "./route";
import { ErrorNotice } from "./ui/Notice";

export function App() {
  const jobId = useOpenJobId();
  const session = useSession();
  const key = useKey((state) => state.key);
  const uploads = useOwnUploads();
  const dragging = useFileDrop();
  const signOut = useMutation({
    mutationFn: (leaving: string) => {
      // First, so that no other tab renews the cookie.
      signOtherTabsOut(leaving);
      return closeSession(leaving);
    },
    // The reload ends any uploads, so the browser asks first. If the user stays, they go on with their own key.
    onSettled: () => {
      forgetKey({ refused: false });
      location.reload();
    },
  });

  function content() {
    if (!session.data) return <ErrorNotice error={session.error} />;
    if (session.data.key_required && !key) return <KeyForm />;
    return jobId ? <JobPage key={jobId} id={jobId} /> : <Home />;
  }

  return (
    <>
      <header className="top">
        <a className="brand" href={HOME}>
          <img src={logo} alt="" width={28} height={28} />
          Keyclip
        </a>
        {jobId && uploads.length > 0 && (
          <a className="button quiet" href={HOME}>
            <Upload /> {uploads.some((upload) => upload.error) ? "Upload failed" : "Uploading…"}
          </a>
        )}
        {key && (
          <button className="button quiet" onClick={() => signOut.mutate(key)}>
            <LogOut /> Sign out
          </button>
        )}
      </header>
      <main>{content()}</main>
      {dragging && (
        <div className="drop-cover" aria-hidden>
          <Upload /> Drop to add
        </div>
      )}
    </>
  );
}
