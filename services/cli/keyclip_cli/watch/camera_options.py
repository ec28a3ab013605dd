"""The options for each of a recorder's files: its camera's zones, and its clock."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from keyclip.cameras.file_names import time_in_name
from keyclip.cameras.recording_times import zoned_time
from keyclip.cameras.time_zones import local_zone_name
from keyclip.options import Options, parse_options
from keyclip_cli.watch.ledger import SeenFile

_ZONE_OPTIONS = ("zone", "ignore")
# A recorder writes a file's last bytes within this time of the next file's start.
_CLOSING_S = 5


class CameraOptions:
    def __init__(self, typed: Mapping[str, object], zones: Mapping[str, Sequence[str]]) -> None:
        """`zones` has those of `zone` and `ignore`, each for all cameras or, as `NAME=ZONE`, for one."""
        self.recap = parse_options({"preset": "recap", "duration": typed.get("duration")})
        self.has_recap = bool(typed.get("reel", True))
        # An event that crosses files is joined from their clips, and would jump in level if each had its own.
        fixed = {"preset": "events", "duration": None, "reel": False, "level": False, "export": "clips,stills"}
        self._shared = {**typed, **fixed, "time_zone": typed.get("time_zone") or local_zone_name()}
        self._zones = {name: [text.rpartition("=")[::2] for text in zones[name]] for name in _ZONE_OPTIONS}
        self.named_cameras = {camera for own in self._zones.values() for camera, _ in own if camera}
        for camera in ("", *self.named_cameras):
            self._of_camera(camera)

    def of(self, file: SeenFile, camera: str) -> Options:
        """In the hour that comes twice, the time at which a file was last written tells which its name means."""
        options = self._of_camera(camera)
        if (named := time_in_name(file.path)) and zoned_time(named, "file_name", options.time_zone).warning:
            ended_at = datetime.fromtimestamp(file.modified_ns / 1e9 - _CLOSING_S, UTC)
            time = zoned_time(named, "file_name", options.time_zone, ended_at)
            if time.recorded_at and not time.warning:
                return options.model_copy(update={"start_time": time.recorded_at.isoformat()})
        return options

    def _of_camera(self, camera: str) -> Options:
        zones = {name: [zone for own, zone in given if own in ("", camera)] for name, given in self._zones.items()}
        return parse_options(self._shared | zones)
