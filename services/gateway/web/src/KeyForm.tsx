import { useMutation } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { useState } from "react";

import { ApiError, openSession } from "./api/client";
import { keepKey, useKey } from "./api/key";
import { queryClient } from "./api/queries";
import { count } from "./format";
import { useUnfinishedCount } from "./home/uploads";
import { useTitle } from "./route";
import { Heading } from "./ui/Heading";
import { ErrorNotice, Notice } from "./ui/Notice";

export function KeyForm() {
  const [typed, setTyped] = useState("");
  const [remember, setRemember] = useState(false);
  const refusedEarlier = useKey((state) => state.refused);
  const uploadCount = useUnfinishedCount();
  const signIn = useMutation({
    mutationFn: async (key: string) => {
      if (!/^[ -~]+$/.test(key)) throw new Error("A key has only plain letters, digits and signs. Copy it again.");
      await openSession(key);
      queryClient.removeQueries();
      keepKey(key, remember);
    },
  });
  const refused = signIn.isIdle ? refusedEarlier : signIn.error instanceof ApiError && signIn.error.status === 401;
  useTitle("Sign in");

  return (
    <form
      className="panel message"
      onSubmit={(event) => {
        event.preventDefault();
        signIn.mutate(typed.trim());
      }}
    >
      <KeyRound className="emblem" />
      <Heading>This server needs a key</Heading>
      <p className="muted">Whoever runs it can give you one. You will see the videos that were sent with that key.</p>
      {uploadCount > 0 && (
        <Notice>{`Keep this tab open to finish ${count(uploadCount, "upload")} with the earlier key.`}</Notice>
      )}
      <label className="field">
        <span>API key</span>
        <input
          type="password"
          autoComplete="current-password"
          required
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </label>
      <label className="check">
        <input type="checkbox" checked={remember} onChange={(event) => setRemember(event.target.checked)} />
        Remember it on this device
      </label>
      {refused ? (
        <Notice kind="error">The server does not accept that key. Check it, and try again.</Notice>
      ) : (
        <ErrorNotice error={signIn.error} />
      )}
      <button className="button primary large" disabled={signIn.isPending}>
        Continue
      </button>
    </form>
  );
}
