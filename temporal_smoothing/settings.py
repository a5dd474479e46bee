"""Each setting once: its type, default, range and help.

The constructor's arguments, the ROS parameters and the command line's flags all come from here.
"""

import os
from collections.abc import Sequence
from dataclasses import Field, dataclass, field, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, TypeVar

from temporal_smoothing.errors import InputError

Group = TypeVar("Group", bound="SettingGroup")


def setting(
    default: Any,
    meaning: str,
    *,
    choices: tuple[str, ...] = (),
    between: tuple[float, float] | None = None,
) -> Any:
    return field(
        default=default, metadata={"help": meaning, "choices": choices, "between": between}
    )


@dataclass(frozen=True)
class SettingGroup:
    """Settings that are checked when made, so that no invalid one ever exists."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = _checked(declared, getattr(self, declared.name))
            object.__setattr__(self, declared.name, value)

    def changed(self: Group, **changes: Any) -> Group:
        names = [declared.name for declared in fields(self)]
        for name in changes:
            if name not in names:
                raise unknown_setting(name, names)
        return replace(self, **changes)


@dataclass(frozen=True)
class Settings(SettingGroup):
    """What `Smoother` takes."""

    method: str = setting(
        "adaptive",
        "The filter: adaptive decides for each pixel how far to trust history; "
        "paper is Algorithm 1 of Miksik et al.",
        choices=("adaptive", "paper"),
    )
    flow: str = setting(
        "dis", "The optical flow: dis is fast; tvl1 is the paper's kind.", choices=("dis", "tvl1")
    )
    sigma: float = setting(
        0.4,
        "How alike two pixels must look to share history. Higher smooths across more change.",
        between=(0.01, 100.0),
    )
    c: float = setting(
        0.25,
        "How much the new frame counts. Higher follows the classifier sooner.",
        between=(0.001, 1000.0),
    )
    kappa: float = setting(
        13.0,
        "Pixels by which forward and backward flow may disagree before history is dropped.",
        between=(0.01, 10000.0),
    )
    metric: str = setting(
        "", "A file from learn-metric, for the paper method. Empty means the shipped metric."
    )
    score_kind: str = setting(
        "auto",
        "What the classifier sends. auto decides once, on the first frame that settles it.",
        choices=("auto", "probabilities", "logits", "labels"),
    )
    fit: str = setting(
        "",
        "How the scores cover the image. Needed only when their aspect ratios differ.",
        choices=("", "stretch", "letterbox"),
    )
    classes: int | str | tuple[str, ...] = setting(
        (), "A class count, a list of names or a class file. Empty takes the count from the scores."
    )
    unlabelled_id: int = setting(
        255,
        "The id that means 'no label' in a label image. Negative ids always do.",
        between=(-1, 65535),
    )
    max_age: float = setting(
        2.0, "Seconds that labels are carried without new scores.", between=(0.001, 3600.0)
    )
    threads: int = setting(
        0,
        "Threads to use, OpenCV's included. 0 means one for each core, up to 4.",
        between=(0, 256),
    )
    device: str = setting(
        "cpu",
        "Where the adaptive method works on the scores. cuda needs a GPU and the cuda extra.",
        choices=("cpu", "cuda"),
    )


def image_transport_setting() -> Any:
    """For each node that reads a camera, as is `decoder_setting`."""
    return setting("raw", "The form of the camera's images.", choices=("raw", "compressed"))


def decoder_setting() -> Any:
    return setting(
        "cv_bridge", "The library that decodes images.", choices=("cv_bridge", "rosbags")
    )


@dataclass(frozen=True)
class NodeSettings(SettingGroup):
    """What the smoother node takes besides `Settings`."""

    publish_on: str = setting(
        "scores",
        "scores: one output for each scores message. image: one for each camera frame, at once.",
        choices=("scores", "image"),
    )
    image_transport: str = image_transport_setting()
    scores_type: str = setting(
        "image",
        "The message that carries the scores.",
        choices=("image", "class_probabilities", "tensor_list"),
    )
    tensor_name: str = setting(
        "", "The tensor with the scores. Needed only when a tensor_list holds several."
    )
    sync: str = setting(
        "history",
        "How scores find their image. history and exact match stamps; approximate allows 15 ms; "
        "arrival ignores stamps and takes the newest image.",
        choices=("history", "arrival", "exact", "approximate"),
    )
    decoder: str = decoder_setting()


def unknown_setting(name: str, known: Sequence[str]) -> InputError:
    nearest = get_close_matches(name, known, n=1, cutoff=0)[0]
    return InputError(f"There is no setting {name!r}. Did you mean {nearest!r}?")


def _checked(declared: Field[Any], value: Any) -> Any:
    """The value as its declared type, if it is allowed."""
    choices, between = declared.metadata["choices"], declared.metadata["between"]
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif value is None:
        value = declared.default

    if choices:
        allowed, wanted = value in choices, "one of " + ", ".join(map(repr, choices))
    elif between:
        whole = declared.type is int
        allowed = _is_number(value, whole) and between[0] <= value <= between[1]
        wanted = f"a {'whole ' * whole}number from {between[0]:g} to {between[1]:g}"
        value = (int if whole else float)(value) if allowed else value
    elif isinstance(declared.type, type):
        allowed, wanted = isinstance(value, declared.type), f"of type {declared.type.__name__}"
    else:
        value = tuple(value) if isinstance(value, list) else value
        names = isinstance(value, tuple) and all(isinstance(name, str) for name in value)
        allowed = names or isinstance(value, str) or _is_number(value, whole=True)
        wanted = "a count, a list of names or a file"
    if not allowed:
        raise InputError(f"{declared.name} cannot be {value!r}: make it {wanted}.")
    return value


def _is_number(value: Any, whole: bool) -> bool:
    return isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
