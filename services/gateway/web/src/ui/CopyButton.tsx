import { Check, Copy } from "lucide-react";
import { useState } from "react";

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState(false);
  // Over plain HTTP, only a page on this machine has a clipboard.
  if (!isSecureContext) return null;
  return (
    <button
      className="button quiet"
      aria-live="polite"
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    >
      {copied ? <Check /> : <Copy />} {copied ? "Copied" : label}
    </button>
  );
}
