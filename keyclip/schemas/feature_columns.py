"""The names of the 224 features, in order. A released name keeps its meaning: docs/features.md defines each."""


def _numbered(prefix: str, first: int, last: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(first, last + 1)]


_SHORT_TERM = [
    "zcr",
    "energy",
    "energy_entropy",
    *(f"spectral_{name}" for name in ("centroid", "spread", "entropy", "flux", "rolloff")),
    *_numbered("mfcc_", 1, 13),
    *_numbered("chroma_", 1, 12),
    "chroma_std",
]
AUDIO = [f"{delta}{name}_{stat}" for stat in ("mean", "std") for delta in ("", "delta ") for name in _SHORT_TERM]

COLOUR = [
    *(name for channel in "rgbv" for name in _numbered(f"hist_{channel}", 0, 7)),
    *_numbered("hist_rgb", 0, 4),
    *_numbered("hist_s", 0, 7),
]
FACES = ["frontal_faces_num", "fronatl_faces_ratio"]  # The paper's code spells it so.
FLOW = ["tilt_pan_confidences", "mag_mean", "mag_std"]
OBJECT_CATEGORIES = [
    *("person", "vehicle", "outdoor", "animal", "accessory", "sports"),
    *("kitchen", "food", "furniture", "electronic", "appliance", "indoor"),
]
OBJECTS = [f"{category}_{stat}" for stat in ("num", "confidence", "area_ratio") for category in OBJECT_CATEGORIES]
VISUAL = [*COLOUR, "frame_value_diff", *FACES, *FLOW, "shot_durations", *OBJECTS]

ALL = [*AUDIO, *VISUAL]
INDEX = {name: index for index, name in enumerate(ALL)}
