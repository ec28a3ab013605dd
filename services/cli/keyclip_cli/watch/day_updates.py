"""Brings the tables, pages and recaps of changed days up to date, as time allows."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from keyclip_cli.watch.camera_options import CameraOptions
from keyclip_cli.watch.day_events import DayEvents
from keyclip_cli.watch.day_recap import RECAP_FILE, write_recap
from keyclip_cli.watch.event_webhooks import EventWebhooks
from keyclip_cli.watch.ledger import Day, Ledger, Output
from keyclip_cli.watch.time_share import TimeShare


@dataclass(frozen=True)
class UpdateTuning:
    """A day is written anew as a whole, so these keep the cost of that from growing with its files.

    Attributes:
        time_share: Tables take at most this share of the time, and so do recaps.
        most_saved_s: Beyond it, each may take this long at once.
        longest_recap_wait_s: Recaps give way to waiting files, but for no longer than this.
        retry_s: After a day could not be written.
    """

    time_share: float = 0.1
    most_saved_s: float = 120
    longest_recap_wait_s: float = 1800
    retry_s: float = 60


TUNING = UpdateTuning()


@dataclass
class DayUpdates:
    output: Path
    staging: Path
    ledger: Ledger
    options: CameraOptions
    settings: Settings
    webhooks: EventWebhooks | None
    on_error: Callable[[KeyclipError | OSError], None]

    def __post_init__(self) -> None:
        self._shares = {output: TimeShare(TUNING.time_share, TUNING.most_saved_s) for output in ("events", "recap")}
        self._retry_at_s: dict[tuple[Day, Output], float] = {}
        self._recapped_s = time.monotonic()

    def run(self, *, are_files_due: bool) -> None:
        """One recap at most, so that new files are soon looked for again."""
        for day in self._due("events"):
            if self._shares["events"].has_time:
                self._update(day, "events")
        is_overdue = time.monotonic() - self._recapped_s > TUNING.longest_recap_wait_s
        if self._shares["recap"].has_time and (is_overdue or not are_files_due):
            for day in self._due("recap")[:1]:
                self._update(day, "recap")

    def finish(self) -> None:
        for output in ("events", "recap"):
            for day in self._due(output):
                self._update(day, output)

    def _due(self, output: Output) -> list[Day]:
        days = self.ledger.stale_days(output) if output == "events" or self.options.has_recap else []
        return [day for day in days if self._retry_at_s.get((day, output), 0) <= time.monotonic()]

    def _update(self, day: Day, output: Output) -> None:
        try:
            with self._shares[output].spent():
                if output == "recap":
                    recordings = self.ledger.recordings_of(day)
                    write_recap(day, recordings, self.options.recap, self.settings, self.output, self.staging)
                    self._recapped_s = time.monotonic()
                self._write_events(day)  # After a recap too, as the page shows it.
        except (KeyclipError, OSError) as error:
            self._retry_at_s[day, output] = time.monotonic() + TUNING.retry_s
            self.on_error(error)
        else:
            self._retry_at_s.pop((day, output), None)
            self.ledger.mark_fresh(day, output)

    def _write_events(self, day: Day) -> None:
        events, folder = DayEvents(day, self.ledger.events_around(day), self.output), self.output.joinpath(*day)
        if not (events.events or folder.exists()):
            return
        events.join_clips(self.staging)
        if self.webhooks:
            self.webhooks.add(events)
        events.write(has_recap=(folder / RECAP_FILE).exists())
        if self.webhooks:
            self.webhooks.deliver_due()
