import { CircleAlert, Info } from "lucide-react";
import type { ReactNode } from "react";

import { ApiError } from "../api/client";
import { useIsServerBack } from "../api/queries";

export function Notice({ kind = "info", children }: { kind?: "info" | "error"; children: ReactNode }) {
  return (
    <div className={`notice ${kind}`} role={kind === "error" ? "alert" : "status"}>
      {kind === "error" ? <CircleAlert /> : <Info />}
      <p>{typeof children === "string" ? <ApiText text={children} /> : children}</p>
    </div>
  );
}

/** The API's messages put the names of options between backticks. */
export function ApiText({ text }: { text: string }) {
  const worded = text.replace("Use the `events` preset", "Choose “Every event”");
  return worded.split(/`(\w+)`/).map((part, index) => (index % 2 ? <strong key={index}>{part}</strong> : part));
}

export function ErrorNotice({ error }: { error: Error | null }) {
  if (error instanceof ApiError && error.status === 0) return <NoAnswer error={error} />;
  return error && <Notice kind="error">{error.message}</Notice>;
}

function NoAnswer({ error }: { error: ApiError }) {
  const isBack = useIsServerBack(error.atMs);
  return isBack ? (
    <Notice>The server is back. You can try again.</Notice>
  ) : (
    <Notice kind="error">{error.message}</Notice>
  );
}
