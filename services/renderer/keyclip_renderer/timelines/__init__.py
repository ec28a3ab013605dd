"""The clips as timelines for editors, pointing at the user's originals."""

from collections.abc import Mapping, Sequence

from keyclip.options import Export
from keyclip.schemas.summary import Clip
from keyclip_renderer.timelines.cmx_edl import write_edl
from keyclip_renderer.timelines.edit_list import plan_edit_list
from keyclip_renderer.timelines.fcp_xml import write_xml
from keyclip_renderer.timelines.header import TimelineSource, read_timeline_source
from keyclip_renderer.timelines.otio_json import write_otio

__all__ = ["TimelineSource", "read_timeline_source", "write_timeline"]

_WRITERS = {"otio": write_otio, "edl": write_edl, "xml": write_xml}


def write_timeline(
    name: str, sources: Mapping[int, TimelineSource], clips: Sequence[Clip], kind: Export, media_root: str | None
) -> bytes:
    """`sources` has an entry for each clip's `video`. There is at least one clip."""
    return _WRITERS[kind](plan_edit_list(name, sources, clips, media_root)).encode()
