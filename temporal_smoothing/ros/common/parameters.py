"""Groups of settings as ROS parameters."""

import os
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from temporal_smoothing.errors import InputError
from temporal_smoothing.ros.common import qos_overrides
from temporal_smoothing.ros.common.settings import CLASSIFIER_GROUPS, PATH_SETTINGS, SMOOTHER_GROUPS
from temporal_smoothing.settings import Group, SettingGroup, unknown_setting

DIAGNOSTICS_PERIOD = "diagnostic_updater.period"  # the name that other ROS nodes use

# One parameter file may serve both the smoother and the classifier.
_IN_SHARED_FILES = {
    declared.name for group in (*SMOOTHER_GROUPS, *CLASSIFIER_GROUPS) for declared in fields(group)
}


class Parameters:
    """Declares each setting of the given groups, whose values are the defaults.

    `on_change` is given every group with its new values, and may refuse them with an InputError.
    Without it the parameters are read-only. A bad value at start raises InputError.
    """

    def __init__(
        self, node: Node, *defaults: SettingGroup, on_change: Callable[..., None] | None = None
    ) -> None:
        self._node, self._on_change = node, on_change
        self._names = [declared.name for group in defaults for declared in fields(group)]
        # rclpy has no public view of the overrides that nothing has declared.
        given = {name: override.value for name, override in node._parameter_overrides.items()}
        _check_qos(given)
        self._groups = _changed(defaults, given)
        for group in self._groups:
            for declared in fields(group):
                value = getattr(group, declared.name)
                node.declare_parameter(
                    declared.name,
                    list(value) if isinstance(value, tuple) else value,
                    _descriptor(declared, read_only=on_change is None),
                    ignore_override=True,
                )
        for name in filter(self._is_unknown, given.keys() - _IN_SHARED_FILES):
            node.get_logger().warning(str(unknown_setting(name, self._names)))
        node.add_on_set_parameters_callback(self._on_set)

    def __getitem__(self, kind: type[Group]) -> Group:
        """The values in force."""
        return next(group for group in self._groups if isinstance(group, kind))

    def _is_unknown(self, name: str) -> bool:
        declared = name in (*self._names, DIAGNOSTICS_PERIOD) or self._node.has_parameter(name)
        return not (declared or name.startswith(qos_overrides.PREFIX))

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        # Humble has no callback for after a change, so this one both checks and applies it.
        given = {parameter.name: parameter.value for parameter in parameters}
        try:
            for name in filter(self._is_unknown, given):
                raise unknown_setting(name, self._names)
            if unset := [name for name in self._names if given.get(name, "") is None]:
                raise InputError(f"{unset[0]} cannot be deleted: give it a value.")
            _check_qos(given)
            groups = _changed(self._groups, given)
            if self._on_change and groups != self._groups:
                self._on_change(*groups)
        except InputError as error:
            self._node.get_logger().warning(f"Refused a change of parameters. {error}")
            return SetParametersResult(successful=False, reason=str(error))
        self._groups = groups
        return SetParametersResult(successful=True)


def _check_qos(given: dict[str, Any]) -> None:
    for name, value in given.items():
        if name.startswith(qos_overrides.PREFIX):
            qos_overrides.check_override(name, value)


def _changed(groups: tuple[SettingGroup, ...], given: dict[str, Any]) -> tuple[SettingGroup, ...]:
    # A shell leaves the ~ in name:=~/file as it is, and so does a parameter file.
    paths = [name for name in PATH_SETTINGS if isinstance(given.get(name), str)]
    given = given | {name: os.path.expanduser(given[name]) for name in paths}  # noqa: PTH111
    return tuple(
        group.changed(**{name: given[name] for name in vars(group) if name in given})
        for group in groups
    )


def _descriptor(declared: Field[Any], read_only: bool) -> ParameterDescriptor:
    # Dynamic typing lets `c: 1` stand for 1.0, and `classes` be a count, a list or a file.
    descriptor = ParameterDescriptor(
        description=declared.metadata["help"], dynamic_typing=True, read_only=read_only
    )
    if choices := declared.metadata["choices"]:
        descriptor.additional_constraints = "One of " + ", ".join(map(repr, choices))
    elif between := declared.metadata["between"]:
        least, most = between
        if declared.type is int:
            descriptor.integer_range = [IntegerRange(from_value=least, to_value=most, step=1)]
        else:
            span = FloatingPointRange(from_value=float(least), to_value=float(most))
            descriptor.floating_point_range = [span]
    return descriptor
