import { useEffect, useState } from "react";

/** The value once it has stayed the same for a while. Until then, the last one that did. */
export function useRested<Value>(value: Value, restMs: number): Value {
  const [rested, setRested] = useState(value);
  useEffect(() => {
    const resting = setTimeout(() => setRested(value), restMs);
    return () => clearTimeout(resting);
  }, [value, restMs]);
  return rested;
}
