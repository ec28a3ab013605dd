"""The names by which videos are told from other files in a folder. A file that is named outright may have any."""

VIDEO_SUFFIXES = frozenset(
    """.264 .265 .3g2 .3gp .asf .avi .dav .divx .dv .f4v .flv .gif .h264 .h265 .hevc .m2t .m2ts .m2v .m4v .mkv .mod .mov
    .mp4 .mpeg .mpg .mts .mxf .ogv .qt .rm .rmvb .tod .ts .vob .webm .wmv .wtv .y4m""".split()  # noqa: SIM905
)
SOUND_SUFFIXES = frozenset(".aac .ac3 .aif .aiff .amr .caf .flac .m4a .mka .mp3 .oga .ogg .opus .wav .wma".split())  # noqa: SIM905
TRANSCRIPT_SUFFIXES = frozenset((".srt", ".vtt"))
# Cameras' previews and thumbnails, and subtitles.
SIDECAR_SUFFIXES = frozenset((".lrv", ".lrf", ".thm")) | TRANSCRIPT_SUFFIXES
