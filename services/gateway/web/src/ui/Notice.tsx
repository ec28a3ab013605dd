import { CircleAlert, Info } from "lucide-react";
import type { ReactNode } from "react";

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
  return text.split(/`(\w+)`/).map((part, index) => (index % 2 ? <strong key={index}>{part}</strong> : part));
}

export function ErrorNotice({ error }: { error: Error | null }) {
  return error && <Notice kind="error">{error.message}</Notice>;
}
