"""A flag for each setting, and `--config`."""

import argparse
import os
from collections.abc import Collection
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from temporal_smoothing.cli.parameter_file import FILE_SETTINGS, read_parameters, typed
from temporal_smoothing.settings import Group, SettingGroup, Settings

_ALL = tuple(setting.name for setting in fields(Settings))


def add_settings_flags(parser: argparse.ArgumentParser, names: Collection[str] = _ALL) -> None:
    flags = parser.add_argument_group("settings (a flag overrides --config)")
    flags.add_argument("--config", type=Path, metavar="FILE", help="The node's parameter file.")
    flags.add_argument(
        "--config-node", metavar="NAME", help="Which smoother, if the file has several."
    )
    for setting in fields(Settings):
        if setting.name in names:
            add_flag(flags, setting)


def add_flag(flags: argparse._ActionsContainer, setting: Field[Any]) -> None:
    """The flag's value stays text. `filled` converts and checks it."""
    readers: dict[str, Any] = {"classes": _classes}
    default = "" if setting.default in ("", ()) else f" Default: {setting.default}."
    flags.add_argument(
        f"--{setting.name.replace('_', '-')}",
        type=readers.get(setting.name, _listed if setting.type is tuple else str),
        metavar="|".join(filter(None, setting.metadata["choices"])) or None,
        help=(setting.metadata["help"] + default).replace("%", "%%"),
    )


def declared(group: type[SettingGroup], name: str) -> Field[Any]:
    return next(each for each in fields(group) if each.name == name)


def settings_from(arguments: argparse.Namespace) -> Settings:
    return filled(Settings(), arguments)


def filled(defaults: Group, arguments: argparse.Namespace) -> Group:
    """Each setting from its flag, or else from the parameter file, or else from `defaults`."""
    from_file = parameters_from(arguments)
    values: dict[str, Any] = {}
    for setting in fields(defaults):
        if (flag := getattr(arguments, setting.name, None)) is not None:
            values[setting.name] = typed(setting, flag)
        elif setting.name in from_file:
            values[setting.name] = from_file[setting.name]
    return defaults.changed(**values)


def parameters_from(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings in `--config`. The file is read once, and kept in `arguments`."""
    if "parameters" not in arguments:
        config = getattr(arguments, "config", None)
        arguments.parameters = read_parameters(config, arguments.config_node) if config else {}
    return arguments.parameters


def files_named(arguments: argparse.Namespace) -> list[Path]:
    """The files that settings name, in the flags and in `--config`, even if a flag overrides it."""
    return [
        Path(os.path.expanduser(value))  # noqa: PTH111 - Path raises on an unknown user
        for values in (parameters_from(arguments), vars(arguments))
        for name in FILE_SETTINGS
        if isinstance(value := values.get(name), str | Path) and value
    ]


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _classes(text: str) -> Path | list[str] | str:
    if os.path.isfile(text) and not text.isdecimal():  # noqa: PTH113 - Path raises on a long list
        return Path(text)
    return _listed(text) if "," in text else text
