"""A flag for each setting, and `--config`."""

import argparse
import os
from collections.abc import Collection
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from temporal_smoothing.cli.parameter_file import read_parameters, typed
from temporal_smoothing.settings import Group, Settings

_ALL = tuple(declared.name for declared in fields(Settings))
_FILE_SETTINGS = ("classes", "metric", "model")


def add_settings_flags(parser: argparse.ArgumentParser, names: Collection[str] = _ALL) -> None:
    flags = parser.add_argument_group("settings, where a flag outranks --config")
    flags.add_argument("--config", type=Path, metavar="FILE", help="The node's parameter file.")
    flags.add_argument(
        "--config-node", metavar="NAME", help="Whose parameters, if the file has several smoothers."
    )
    for declared in fields(Settings):
        if declared.name in names:
            add_flag(flags, declared)


def add_flag(flags: argparse._ActionsContainer, declared: Field[Any]) -> None:
    """Its value stays text until `filled` has the setting check it."""
    readers: dict[str, Any] = {"classes": _classes}
    default = "" if declared.default in ("", ()) else f" Default: {declared.default}."
    flags.add_argument(
        f"--{declared.name.replace('_', '-')}",
        type=readers.get(declared.name, _listed if declared.type is tuple else str),
        metavar="|".join(filter(None, declared.metadata["choices"])) or None,
        help=(declared.metadata["help"] + default).replace("%", "%%"),
    )


def settings_from(arguments: argparse.Namespace) -> Settings:
    return filled(Settings(), arguments)


def filled(defaults: Group, arguments: argparse.Namespace) -> Group:
    """The defaults, under the parameter file, under the flags."""
    from_file = _from_config(arguments)
    values: dict[str, Any] = {}
    for declared in fields(defaults):
        if (flag := getattr(arguments, declared.name, None)) is not None:
            values[declared.name] = typed(declared, flag)
        elif declared.name in from_file:
            values[declared.name] = from_file[declared.name]
    return defaults.changed(**values)


def files_named(arguments: argparse.Namespace) -> list[Path]:
    """What the settings name, in the flags and in `--config`, even where a flag outranks it."""
    return [
        Path(os.path.expanduser(value))  # noqa: PTH111 - Path raises on an unknown user
        for values in (vars(arguments), _from_config(arguments))
        for name in _FILE_SETTINGS
        if isinstance(value := values.get(name), str | Path) and value
    ]


def _from_config(arguments: argparse.Namespace) -> dict[str, Any]:
    config = getattr(arguments, "config", None)
    return read_parameters(config, arguments.config_node) if config else {}


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _classes(text: str) -> Path | list[str] | str:
    if os.path.isfile(text) and not text.isdecimal():  # noqa: PTH113 - Path raises on a long list
        return Path(text)
    return _listed(text) if "," in text else text
