import { useEffect, useRef } from "react";

import { useLibrary } from "../api/queries";
import { forgetAppliedEdits } from "../job/edits";
import { ErrorNotice } from "../ui/Notice";
import { LIBRARY_HEADING, useBrowsing } from "./browsing";
import { Search } from "./Search";
import { VideoCard } from "./VideoCard";

export function Library() {
  const filter = useBrowsing((state) => state.filter);
  const { data, error, hasNextPage, isFetching, fetchNextPage } = useLibrary(filter.trim());
  const end = useRef<HTMLButtonElement>(null);

  useEffect(() => {
    for (const page of data?.pages ?? []) page.videos.flatMap(({ cuts }) => cuts).forEach(forgetAppliedEdits);
  }, [data]);

  useEffect(() => {
    if (!end.current || isFetching || error) return;
    const nearing = new IntersectionObserver(([seen]) => void (seen?.isIntersecting && fetchNextPage()), {
      rootMargin: "400px",
    });
    nearing.observe(end.current);
    return () => nearing.disconnect();
  }, [hasNextPage, isFetching, error, fetchNextPage]);

  if (!data) return <ErrorNotice error={error} />;
  const videos = data.pages.flatMap((page) => page.videos);
  if (videos.length === 0 && !filter && !isFetching) return null;

  return (
    <>
      <Search />
      <section className="stack" aria-label="Your videos">
        <div className="heading-row">
          <h2 id={LIBRARY_HEADING} className="grow" tabIndex={-1}>
            Your videos
          </h2>
          <input
            type="search"
            className="filter"
            aria-label="Filter by name"
            placeholder="Filter by name"
            maxLength={1000}
            value={filter}
            onChange={(event) => useBrowsing.setState({ filter: event.target.value })}
          />
        </div>
        <ErrorNotice error={error} />
        {videos.length === 0 && filter && <p className="muted">No video has that in its name.</p>}
        <ul className="cards">
          {videos.map((video) => (
            <VideoCard key={video.id} video={video} />
          ))}
        </ul>
        {hasNextPage && (
          <button ref={end} className="button" onClick={() => void fetchNextPage()}>
            Show more
          </button>
        )}
      </section>
    </>
  );
}
