"""Tells from a file's header which of its audio tracks may belong together."""

import re

import av
from av.container import InputContainer
from av.stream import Disposition

from keyclip.errors import KeyclipError
from keyclip.media.demuxer import BROADCAST_FORMATS

_ALTERNATIVE_DISPOSITIONS = (
    Disposition.comment
    | Disposition.descriptions
    | Disposition.visual_impaired
    | Disposition.hearing_impaired
    | Disposition.karaoke
)
_ALTERNATIVE_TITLE = re.compile(r"[ck]omm?enta|descri(pt|b|[pc]ci)|deskription|\bdvs\b|(?-i:\bAD\b)", re.IGNORECASE)
# Broadcasters mark audio description with these in place of a language.
_DESCRIPTION_LANGUAGES = ("qad", "nar")
_NO_LANGUAGE = ("", "und", "unk", "zxx", "mis")
_MOST_TRACKS_LISTED, _LONGEST_LABEL = 16, 60


def track_groups(container: InputContainer, audio_track: int | None) -> list[list[av.AudioStream]]:
    """The tracks that may be mixed, the main one first. Each later group is for when none before it decodes."""
    if audio_track is not None:
        return [[_numbered(container, audio_track)]]
    known = [track for track in container.streams.audio if track.codec_context is not None]
    tracks = sorted(known, key=_rank)
    if not tracks:
        return []
    main, *others = tracks
    # A recording of a whole multiplex holds other stations' audio.
    multiplex = container.format.name in BROADCAST_FORMATS and len(container.streams.video) > 1
    language = next(filter(None, map(_language, tracks)), None)
    together = [main] + [
        track
        for track in others
        if not (multiplex or _is_alternative(main) or _is_alternative(track))
        and _language(track) in (None, language)
        and track.disposition & Disposition.dub == main.disposition & Disposition.dub
    ]
    return [together, *([track] for track in others if track not in together)]


def undecodable_track(container: InputContainer, number: int) -> KeyclipError:
    return KeyclipError("undecodable", f"Audio track {number} cannot be decoded. {_listing(container)}")


def _numbered(container: InputContainer, number: int) -> av.AudioStream:
    if number > len(container.streams.audio):
        raise KeyclipError("no_such_track", f"There is no audio track {number}. {_listing(container)}")
    track = container.streams.audio[number - 1]
    if track.codec_context is None:
        raise undecodable_track(container, number)
    return track


def _rank(track: av.AudioStream) -> tuple[bool, bool, bool]:
    """A title counts for less than the default flag, since "Game and commentary" can be a whole mix."""
    flagged = bool(track.disposition & _ALTERNATIVE_DISPOSITIONS)
    return flagged, not track.disposition & Disposition.default, _is_alternative(track)


def _is_alternative(track: av.AudioStream) -> bool:
    return bool(
        track.disposition & _ALTERNATIVE_DISPOSITIONS
        or _ALTERNATIVE_TITLE.search(f"{_title(track)} {track.metadata.get('handler_name', '')}")
        or _language(track) in _DESCRIPTION_LANGUAGES
    )


def _language(track: av.AudioStream) -> str | None:
    code = (track.language or "").lower()
    return None if code in _NO_LANGUAGE else code


def _title(track: av.AudioStream) -> str:
    return track.metadata.get("title") or track.metadata.get("name", "")


def _listing(container: InputContainer) -> str:
    tracks = container.streams.audio
    listed = [f"{number} ({_description(track)})" for number, track in enumerate(tracks[:_MOST_TRACKS_LISTED], 1)]
    if len(tracks) > len(listed):
        listed.append(f"and {len(tracks) - len(listed)} more")
    return f"The file's audio tracks: {', '.join(listed)}." if listed else "The file has no sound."


def _description(track: av.AudioStream) -> str:
    codec = track.codec_context
    coding = [codec.codec.canonical_name, codec.layout.name] if codec is not None else ["unknown codec"]
    labels = [repr(_title(track)[:_LONGEST_LABEL])] if _title(track) else []
    if (language := _language(track)) and language.isprintable():
        labels.append(language[:_LONGEST_LABEL])
    return ", ".join([*labels, *coding])
