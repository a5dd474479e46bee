"""ROS 2 parameter files, read and written without ROS."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import Field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from temporal_smoothing.errors import InputError
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.settings import NodeSettings, SettingGroup, Settings, unknown_setting

FILE_SETTINGS = ("classes", "metric", "model")  # those that may name a file

_SMOOTHER, _CLASSIFIER, _ANY_NODE = "temporal_smoothing", "classifier", "/**"
_SMOOTHER_NAMES = [declared.name for declared in (*fields(Settings), *fields(NodeSettings))]
_MODEL_NAMES = [declared.name for declared in fields(SegmenterSettings)]
_ROS_NAMES = ["use_sim_time", "qos_overrides", "start_type_description_service"]

log = logging.getLogger(__name__)


class _Section(NamedTuple):
    pattern: str  # a node's full name, perhaps with wildcards
    parameters: dict[str, Any]


def read_parameters(path: Path, node: str | None = None) -> dict[str, Any]:
    """The checked settings of the smoother, and those of the classifier in its namespace.

    `node` names the smoother, where the file has several.
    """
    import yaml

    content = path.read_bytes()
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(content)):
            raise InputError("ROS reads no YAML aliases: write each value out.")
        # `yaml.load` would differ from ROS, which merges repeated keys and reads 1e-3 as a number.
        return _settings(_merged(_sections(yaml.compose(content))), node)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parameter_text(parameters: Mapping[str, Any], comment: str) -> str:
    """A file that gives these parameters to every node, whatever its name and working folder."""
    lines = [f"# {comment}", f"{_ANY_NODE}:", "  ros__parameters:"]
    for name, value in parameters.items():
        if name in FILE_SETTINGS and isinstance(value, str) and value:
            value = str(Path(value).expanduser().absolute())
        # JSON quotes every string, so that ROS keeps a class named "y" or "1e3" as text.
        lines.append(f"    {name}: {json.dumps(value, ensure_ascii=False)}")
    return "\n".join([*lines, ""])


def typed(declared: Field[Any], text: Any) -> Any:
    """The text as a number, if the setting takes one. Anything else is left for it to check."""
    if isinstance(text, str) and declared.type is not str:
        with suppress(ValueError):
            return float(text) if declared.type is float else int(text)
    return text


def _sections(tree: Any, name: str = "") -> Iterator[_Section]:
    if tree is None or tree.id != "mapping":
        raise InputError(
            f"{name.rpartition('/')[2] or 'The text'} is outside any node's parameters: "
            "put the settings under '/**:' and then 'ros__parameters:'."
        )
    for key, branch in tree.value:
        if key.value == "ros__parameters" and name and branch.id == "mapping":
            yield _Section(name, {str(each.value): _text(value) for each, value in branch.value})
        else:
            yield from _sections(branch, f"{name}/{str(key.value).strip('/')}")


def _merged(sections: Iterator[_Section]) -> list[_Section]:
    """Join repeated sections as ROS does: at the first one's place, with the last one's values."""
    merged: dict[str, dict[str, Any]] = {}
    for pattern, parameters in sections:
        merged.setdefault(pattern, {}).update(parameters)
    return [_Section(*item) for item in merged.items()]


def _text(value: Any) -> Any:
    if value.id == "mapping":
        return {str(key.value): _text(item) for key, item in value.value}
    return list(map(_text, value.value)) if value.id == "sequence" else value.value


def _settings(sections: list[_Section], node: str | None) -> dict[str, Any]:
    smoother = _smoother_name(sections, node)
    classifier = f"{smoother.rpartition('/')[0]}/{_CLASSIFIER}"
    if not any(
        _matches(each.pattern, name) for each in sections for name in (smoother, classifier)
    ):
        raise InputError(f"There are no parameters for {_SMOOTHER}: put them under '/**:'.")
    given: dict[str, Any] = {}
    for pattern, parameters in sections:
        if _matches(pattern, smoother):
            _check_names(pattern, parameters)
            given |= {name: parameters[name] for name in _SMOOTHER_NAMES if name in parameters}
        if _matches(pattern, classifier):
            given |= {name: parameters[name] for name in _MODEL_NAMES if name in parameters}
    groups = Settings(), NodeSettings(), SegmenterSettings()
    return {name: value for group in groups for name, value in _checked(group, given).items()}


def _smoother_name(sections: list[_Section], asked: str | None) -> str:
    """A full node name that matches every section which is meant for the smoother."""
    patterns = _smoother_patterns(sections)
    if asked:
        name = f"/{asked.strip('/')}"
        if not patterns or any(_matches(each, name) for each, _ in sections if each != _ANY_NODE):
            return name
        raise InputError(f"There is no node {name}: the smoothers are {', '.join(patterns)}.")
    for pattern in patterns or [_ANY_NODE]:
        name = re.sub(r"\*+$", _SMOOTHER, pattern).replace("/**", "").replace("*", "any")
        if all(_matches(each, name) for each in patterns):
            return name
    raise InputError(
        f"There are several smoothers: give --config-node for {' or '.join(patterns)}."
    )


def _smoother_patterns(sections: list[_Section]) -> list[str]:
    """The sections that have the smoother's name, or that hold mostly its settings."""
    patterns = []
    for pattern, parameters in sections:
        node, names = pattern.rpartition("/")[2], set(parameters) - set(_ROS_NAMES)
        ours = len(names.intersection(_SMOOTHER_NAMES))
        renamed = node not in (_CLASSIFIER, "player") and ours > 0 and 2 * ours >= len(names)
        if pattern != _ANY_NODE and (node == _SMOOTHER or renamed):
            patterns.append(pattern)
    return list(dict.fromkeys(patterns))


def _matches(pattern: str, node: str) -> bool:
    wildcards = {"*": r"/\w+", "**": r"(/\w+)*"}
    parts = [wildcards.get(part, f"/{re.escape(part)}") for part in pattern.split("/")[1:]]
    return re.fullmatch("".join(parts), node) is not None


def _check_names(pattern: str, parameters: dict[str, Any]) -> None:
    shared = pattern.endswith("*")  # then it may hold other nodes' parameters too
    known = [*_SMOOTHER_NAMES, *_ROS_NAMES, *(_MODEL_NAMES if shared else [])]
    for name in parameters:
        if name.partition(".")[0] in _ROS_NAMES or name in known:
            continue
        if (similar := get_close_matches(name.lower(), known, cutoff=0.75)) or not shared:
            raise unknown_setting(name, similar[:1] or known)
        log.warning("The parameter %r is no setting of the smoother, and is left out.", name)


def _checked(defaults: SettingGroup, given: dict[str, Any]) -> dict[str, Any]:
    own = [declared for declared in fields(defaults) if declared.name in given]
    group = defaults.changed(**{each.name: typed(each, given[each.name]) for each in own})
    return {each.name: getattr(group, each.name) for each in own}
