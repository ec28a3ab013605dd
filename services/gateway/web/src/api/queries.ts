/** What the page keeps of the server's state, and when it asks again. */

import { keepPreviousData, QueryClient, useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";

import { go, jobLink } from "../route";
import {
  ApiError,
  cancelJob,
  closeSession,
  cutHits,
  getCrop,
  getEntry,
  getJob,
  getSentences,
  getSession,
  listVideos,
  openSession,
  recutJob,
  renameEntry,
  search,
} from "./client";
import { onKeyForgotten, useKey, validKey } from "./key";
import { type Aspect, isActive, type Job, type PageOptions, type Span } from "./types";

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

export function useLibrary(name: string) {
  return useInfiniteQuery({
    queryKey: ["jobs", "library", name],
    queryFn: ({ pageParam }) => listVideos(name, pageParam),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
    // Coming back from a video needs the whole list at once, to scroll to the same place.
    gcTime: name ? undefined : Infinity,
    refetchInterval: ({ state }) => {
      const cuts = state.data?.pages.flatMap((page) => page.videos).flatMap((video) => video.cuts);
      return mayPass(state.error) || cuts?.some(isActive) ? RETRY_MS : false;
    },
  });
}

export const useEntry = (jobId: string) =>
  useQuery({ queryKey: ["entry", jobId], queryFn: () => getEntry(jobId), refetchOnWindowFocus: false });

export const useRename = (jobId: string) =>
  useMutation({ mutationFn: (name: string) => renameEntry(jobId, name), onSuccess: refreshJobs });

export function useSearch(words: string) {
  return useQuery({
    queryKey: ["search", words],
    queryFn: ({ signal }) => search(words, signal),
    enabled: words !== "",
    refetchOnWindowFocus: false,
  });
}

export const useTranscript = (id: string, path: string, enabled: boolean) =>
  useQuery({
    queryKey: ["transcript", id, path],
    queryFn: () => getSentences(id, path),
    enabled,
    staleTime: Infinity,
    refetchInterval: ({ state }) => mayPass(state.error) && RETRY_MS,
  });

export const useCrop = (id: string, span: Span, aspect: Aspect) =>
  useQuery({
    queryKey: ["crop", id, span, aspect],
    queryFn: ({ signal }) => getCrop(id, span, aspect, signal),
    staleTime: Infinity,
  });

/** Asks until the server answers. Each fault has its own `sinceMs`. */
export const useIsServerBack = (sinceMs: number) =>
  useQuery({
    queryKey: ["back", sinceMs],
    queryFn: () => new Promise((resolve) => setTimeout(resolve, RETRY_MS)).then(getSession),
    staleTime: Infinity,
    retry: true,
    retryDelay: 0,
  }).isSuccess;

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

function openMade(job: Job, onMade?: (job: Job) => void) {
  onMade?.(job);
  rememberJob(job);
  go(jobLink(job.id));
}

/** Makes a new job from this one, and opens it. */
export const useRecut = (id: string, onMade?: (job: Job) => void) =>
  useMutation({
    mutationFn: (options: PageOptions) => recutJob(id, options),
    onSuccess: (job) => openMade(job, onMade),
  });

export const useHitReel = (onMade: () => void) =>
  useMutation({ mutationFn: cutHits, onSuccess: (job) => openMade(job, onMade) });
