import { useKeptScroll } from "../library/browsing";
import { Library } from "../library/Library";
import { useTitle } from "../route";
import { Heading } from "../ui/Heading";
import { NewJob } from "./NewJob";
import { UploadList } from "./UploadList";

export function Home() {
  useTitle();
  useKeptScroll();
  return (
    <div className="narrow stack">
      <div className="welcome">
        <Heading>See what matters in a long video</Heading>
        <p className="muted">Keyclip finds the key moments, captions them, and cuts a short reel for you to adjust.</p>
      </div>
      <UploadList />
      <NewJob />
      <Library />
    </div>
  );
}
