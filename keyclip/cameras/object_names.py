"""The kinds of object that the detector knows, as users name them and as captions do."""

from collections.abc import Iterable, Mapping

from keyclip.text_cleaning import excerpt

_CLASSES = {
    "person": "person",
    "vehicle": "bicycle,car,motorcycle,airplane,bus,train,truck,boat",
    "outdoor": "traffic light,fire hydrant,stop sign,parking meter,bench",
    "animal": "bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe",
    "accessory": "backpack,umbrella,handbag,tie,suitcase",
    "sports": "frisbee,skis,snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,tennis racket",
    "kitchen": "bottle,wine glass,cup,fork,knife,spoon,bowl",
    "food": "banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake",
    "furniture": "chair,couch,potted plant,bed,dining table,toilet",
    "electronic": "tv,laptop,mouse,remote,keyboard,cell phone",
    "appliance": "microwave,oven,toaster,sink,refrigerator",
    "indoor": "book,clock,vase,scissors,teddy bear,hair drier,toothbrush",
}
CATEGORY_OF_CLASS = {name: category for category, names in _CLASSES.items() for name in names.split(",")}
"""COCO's 80 classes, by name, because detectors number them in two ways."""

_OTHER_SPELLINGS = {
    "motorbike": "motorcycle",
    "aeroplane": "airplane",
    "sofa": "couch",
    "pottedplant": "potted plant",
    "diningtable": "dining table",
    "tvmonitor": "tv",
}
_GROUPS = ("vehicle", "animal")
_PLURALS = {"person": "people", "mouse": "mice", "knife": "knives"} | {
    name: name for name in ("sheep", "skis", "scissors", "broccoli")
}
SUBJECTS = ("person", *_GROUPS)
"""What moves by itself, and so is listed for every event."""


def class_name(label: str) -> str:
    """Of a detector's label."""
    return _OTHER_SPELLINGS.get(label, label)


def read_object_names(given: object) -> tuple[str, ...]:
    """From a list, or from text with commas."""
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    typed = [" ".join(part.lower().replace("_", " ").split()) for part in text.replace(";", ",").split(",")]
    known = [*SUBJECTS, *(name for name in CATEGORY_OF_CLASS if name != "person")]
    spellings = {spelling: name for name in known for spelling in (name, _plural(name))} | _OTHER_SPELLINGS
    spellings["persons"] = "person"
    if unknown := [name for name in typed if name and name not in spellings]:
        raise ValueError(f"`{excerpt(unknown[0])}` is unknown. Choose from {', '.join(known)}")
    chosen = {spellings[name] for name in typed if name}
    return tuple(name for name in known if name in chosen)


def is_among(name: str, wanted: Iterable[str]) -> bool:
    """`wanted` has classes, and groups such as `vehicle`."""
    return any(kind in (name, CATEGORY_OF_CLASS.get(name)) for kind in wanted)


def objects_phrase(counts: Mapping[str, int]) -> str:
    """As in `2 people and a car`."""
    parts = [
        f"{count} {_plural(name)}" if count > 1 else f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
        for name, count in counts.items()
    ]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _plural(name: str) -> str:
    return _PLURALS.get(name, name + ("es" if name.endswith(("s", "ch", "sh")) else "s"))
