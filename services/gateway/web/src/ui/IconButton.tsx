import type { LucideIcon } from "lucide-react";

interface Props {
  icon: LucideIcon;
  label: string;
  disabled?: boolean;
  onClick: () => void;
}

/** When disabled it can still hold the focus, so that the press which disables it does not lose a keyboard's place. */
export function IconButton({ icon: Icon, label, disabled, onClick }: Props) {
  return (
    <button
      type="button"
      className="button quiet icon"
      aria-label={label}
      title={label}
      aria-disabled={disabled}
      onClick={disabled ? undefined : onClick}
    >
      <Icon />
    </button>
  );
}
