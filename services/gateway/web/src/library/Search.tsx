import { AudioLines, Scissors, Search as SearchIcon } from "lucide-react";

import { useHitReel, useSearch } from "../api/queries";
import type { Hit } from "../api/types";
import { clock, count } from "../format";
import { momentLink } from "../route";
import { ErrorNotice, Notice } from "../ui/Notice";
import { useBrowsing } from "./browsing";

const KINDS = { seen: "Seen", said: "Said", text: "On screen" };

const keyOf = (hit: Hit) => [hit.job_id, hit.video_index, hit.start_s, hit.end_s].join();

export function Search() {
  const search = useBrowsing((state) => state.search);
  const gathered = useBrowsing((state) => state.gathered);
  const { data, error, isFetching, refetch } = useSearch(search);
  const reel = useHitReel(() => useBrowsing.setState({ gathered: [] }));

  function submit(form: FormData) {
    const words = (form.get("words") as string).trim();
    if (words && words === search) void refetch();
    useBrowsing.setState({ search: words });
  }

  return (
    <search className="stack">
      <form className="search-row" action={submit}>
        <input
          type="search"
          name="words"
          aria-label="Find a moment in your videos"
          placeholder="Find what is seen, said or written"
          maxLength={1000}
          defaultValue={search}
          onChange={(event) => event.target.value || useBrowsing.setState({ search: "" })}
        />
        <button className="button">
          <SearchIcon /> Search
        </button>
      </form>
      <ErrorNotice error={error ?? reel.error} />
      <p className={search ? "muted" : "unseen"} role="status">
        {search &&
          (isFetching
            ? "Searching…"
            : data && (data.hits.length ? count(data.hits.length, "moment") : "Nothing matches."))}
      </p>
      {!!data?.waiting_videos && <Notice>{count(data.waiting_videos, "video")} cannot be searched just yet.</Notice>}
      {!!data?.hits.length && (
        <ul className="cards" aria-label="Moments">
          {data.hits.map((hit) => (
            <HitCard key={keyOf(hit)} hit={hit} gathered={gathered} />
          ))}
        </ul>
      )}
      {gathered.length > 0 && (
        <div className="actions">
          <button className="button primary" disabled={reel.isPending} onClick={() => reel.mutate(gathered)}>
            <Scissors /> Make a reel of {count(gathered.length, "moment")}
          </button>
          <button className="button quiet" onClick={() => useBrowsing.setState({ gathered: [] })}>
            Clear
          </button>
        </div>
      )}
    </search>
  );
}

function HitCard({ hit, gathered }: { hit: Hit; gathered: Hit[] }) {
  const others = gathered.filter((other) => keyOf(other) !== keyOf(hit));
  return (
    <li className="card">
      <a href={momentLink(hit.job_id, { ...hit, video: hit.video_index })}>
        <span className="poster">
          {hit.thumbnail ? <img src={hit.thumbnail} alt="" loading="lazy" /> : <AudioLines />}
          <span className="length">{clock(hit.start_s)}</span>
        </span>
        <strong dir="auto">{hit.video}</strong>
        <small dir="auto">{[KINDS[hit.kind], hit.text].filter(Boolean).join(": ")}</small>
      </a>
      <label className="check">
        <input
          type="checkbox"
          checked={others.length < gathered.length}
          onChange={(event) => useBrowsing.setState({ gathered: event.target.checked ? [...others, hit] : others })}
        />
        Add to a reel
      </label>
    </li>
  );
}
