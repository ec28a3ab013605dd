import { Upload as UploadIcon, X } from "lucide-react";

import { percent, size } from "../format";
import { IconButton } from "../ui/IconButton";
import { ErrorNotice } from "../ui/Notice";
import { cancelUpload, retryUpload, type Upload, useOwnUploads } from "./uploads";

export function UploadList() {
  const uploads = useOwnUploads();
  if (uploads.length === 0) return null;
  return (
    <section className="panel stack" aria-label="Uploads">
      <h2>Uploads</h2>
      <ul className="rows">
        {uploads.map((upload) => (
          <UploadRow key={upload.id} upload={upload} />
        ))}
      </ul>
    </section>
  );
}

function UploadRow({ upload }: { upload: Upload }) {
  const { files, sentFraction, error, canceling } = upload;
  const name = files.map((file) => file.name).join(", ");
  const bytes = files.reduce((sum, file) => sum + file.size, 0);

  function state() {
    if (canceling) return "Canceling…";
    if (sentFraction === null) return "Waiting for its turn";
    return sentFraction < 1 ? `${percent(sentFraction)} of ${size(bytes)}. Keep this tab open.` : "Saving…";
  }

  return (
    <li>
      <UploadIcon className="emblem" />
      <div className="grow upload">
        <strong>{name}</strong>
        {error && !canceling ? (
          <>
            <ErrorNotice error={error} />
            <button className="button" onClick={() => retryUpload(upload)}>
              Send again
            </button>
          </>
        ) : (
          <>
            <progress aria-label={`Upload of ${name}`} value={sentFraction ?? 0} />
            <small>{state()}</small>
          </>
        )}
      </div>
      <IconButton
        icon={X}
        label={`Cancel the upload of ${name}`}
        disabled={canceling}
        onClick={() => void cancelUpload(upload)}
      />
    </li>
  );
}
