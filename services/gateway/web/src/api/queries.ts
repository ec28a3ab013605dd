/** What the page keeps of the server's state, and when it asks again. */

import { keepPreviousData, QueryClient, useMutation, useQuery } from "@tanstack/react-query";

import { go, jobLink } from "../route";
import { ApiError, cancelJob, closeSession, getJob, getSession, listJobs, openSession, recutJob } from "./client";
import { onKeyForgotten, useKey, validKey } from "./key";
import { isActive, type Job, type GivenOptions } from "./types";

export const RETRY_MS = 2000;
const RENEW_COOKIE_MS = 3600_000;

export const mayPass = (error: unknown) => error instanceof ApiError && error.mayPass;

// A server on this machine answers even when the browser believes that it is offline.
export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

onKeyForgotten(() => queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== "session" }));

export const refreshJobs = () => queryClient.invalidateQueries({ queryKey: ["jobs"] });

export function rememberJob(job: Job) {
  queryClient.setQueryData(["job", job.id], job);
  void refreshJobs();
}

async function renewCookie(key: string) {
  if (validKey() !== key) return;
  await openSession(key);
  // The cookie may have arrived after a sign-out had removed it.
  if (validKey() !== key) await closeSession(key);
}

/** Learns whether a key is wanted, and keeps the cookie for video and pictures fresh. */
export function useSession() {
  const { key, refused } = useKey();
  return useQuery({
    queryKey: ["session", key, refused],
    queryFn: async () => {
      const session = await getSession();
      if (session.key_required && key) await renewCookie(key);
      return session;
    },
    refetchInterval: ({ state }) => (mayPass(state.error) ? RETRY_MS : RENEW_COOKIE_MS),
    refetchIntervalInBackground: true,
  });
}

export function useJobs(cursor: string) {
  return useQuery({
    queryKey: ["jobs", cursor],
    queryFn: () => listJobs(cursor),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (mayPass(state.error) || state.data?.jobs.some(isActive) ? RETRY_MS : false),
  });
}

export function useJob(id: string) {
  return useQuery({
    queryKey: ["job", id],
    queryFn: ({ signal, queryKey }) => {
      // The server holds the answer back, unless the job ends. A result can be a megabyte, so ask less often then.
      const known = queryClient.getQueryData<Job>(queryKey);
      return getJob(id, known ? (known.result ? 1.5 : 0.5) : 0, signal);
    },
    refetchInterval: ({ state }) => {
      if (state.error) return mayPass(state.error) && RETRY_MS;
      return state.data !== undefined && isActive(state.data) && 200;
    },
    // The tab's title shows progress.
    refetchIntervalInBackground: true,
    refetchOnWindowFocus: false,
  });
}

export const useCancel = (id: string) => useMutation({ mutationFn: () => cancelJob(id), onSuccess: rememberJob });

/** Makes a new job from this one, and opens it. */
export function useRecut(id: string, onMade?: (job: Job) => void) {
  return useMutation({
    mutationFn: (options: GivenOptions) => recutJob(id, options),
    onSuccess: (job) => {
      onMade?.(job);
      rememberJob(job);
      go(jobLink(job.id));
    },
  });
}
