import { useEffect, useRef } from "react";

interface Props {
  label: string;
  text: string;
  onSave: (text: string) => void;
  onEnd: () => void;
}

/** A line that is being typed over. It takes the focus, and gives it back to what had it. */
export function TextEdit({ label, text, onSave, onEnd }: Props) {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    field.current?.focus();
    return () => opener?.focus();
  }, []);

  return (
    <form
      className="text-edit"
      onSubmit={(event) => {
        event.preventDefault();
        onSave(field.current?.value.trim() ?? text);
        onEnd();
      }}
    >
      <input
        ref={field}
        type="text"
        dir="auto"
        aria-label={label}
        maxLength={1000}
        defaultValue={text}
        onKeyDown={(event) => event.key === "Escape" && onEnd()}
      />
      <button className="button">Save</button>
    </form>
  );
}
