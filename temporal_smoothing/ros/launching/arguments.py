"""A launch argument for each setting, and the parameters that its text stands for."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import Field, fields
from difflib import get_close_matches
from typing import Any

from temporal_smoothing.ros.common.settings import CLASSIFIER_GROUPS, SMOOTHER_GROUPS
from temporal_smoothing.settings import SettingGroup

Groups = Iterable[type[SettingGroup]]


def descriptions() -> dict[str, str]:
    """Of the smoother's and the classifier's settings, by name."""
    return {each.name: _described(each) for each in _declared(SMOOTHER_GROUPS + CLASSIFIER_GROUPS)}


def parameters_of(groups: Groups, given: Mapping[str, str]) -> dict[str, Any]:
    """The groups' settings that were given as text. Raises InputError for a bad value."""
    parameters: dict[str, Any] = {}
    for group in groups:
        typed = {f.name: _typed(f, given[f.name]) for f in fields(group) if given.get(f.name)}
        checked = group(**typed)
        parameters |= {name: getattr(checked, name) for name in typed}
    return parameters


def unused(given: Mapping[str, str], typed_names: Iterable[str], known: Iterable[str]) -> list[str]:
    """A warning for each argument that will have no effect.

    These are no errors, because a launch file that includes ours shares its arguments with us.
    """
    known, notes = set(known), []
    for name in sorted(set(typed_names) - known):
        if nearest := get_close_matches(name, known, n=1, cutoff=0.75):
            notes.append(f"There is no argument {name}. Did you mean {nearest[0]}?")
    shared = {each.name for each in _declared(SMOOTHER_GROUPS)}
    for each in _declared(CLASSIFIER_GROUPS):
        if given.get(each.name) and each.name not in shared and not given.get("model"):
            notes.append(f"{each.name} is for the classifier, which starts only with model:=.")
    return notes


def _declared(groups: Groups) -> Iterator[Field[Any]]:
    return (declared for group in groups for declared in fields(group))


def _described(declared: Field[Any]) -> str:
    choices = ", ".join(filter(None, declared.metadata["choices"]))
    default = "" if declared.default in ("", ()) else f" Otherwise: {declared.default}."
    return f"{declared.metadata['help']}{f' One of {choices}.' if choices else ''}{default}"


def _typed(declared: Field[Any], text: str) -> Any:
    """Text that is no value of the setting is returned as it is, for the setting to refuse."""
    if declared.type is str:
        return text
    if declared.type is bool:
        return {"true": True, "false": False}.get(text.lower(), text)
    with suppress(ValueError):
        return float(text) if declared.type is float else int(text)
    is_file = os.path.isfile(os.path.expanduser(text))  # noqa: PTH111, PTH113 - Path can raise
    if is_file or not ("," in text or text.startswith("[")):
        return text
    return [item.strip().strip("'\"") for item in text.strip("[]").split(",") if item.strip()]
