"""Launch actions for our nodes. Only launch files import this."""

from collections.abc import Mapping, Sequence
from typing import Any

from launch.actions import DeclareLaunchArgument, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from temporal_smoothing.ros.common.process import BAD_INPUT
from temporal_smoothing.ros.launching.arguments import descriptions

_RESPAWN_DELAY = 1.0  # seconds


def setting_arguments() -> list[DeclareLaunchArgument]:
    """Their default is empty, which leaves the setting to the parameter file."""
    return [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in descriptions().items()
    ]


def switch(name: str, description: str) -> DeclareLaunchArgument:
    choices = ["true", "false", "True", "False"]
    return DeclareLaunchArgument(
        name, default_value="false", choices=choices, description=description
    )


def is_on(given: Mapping[str, str], name: str) -> bool:
    return given[name].lower() == "true"


def our_node(
    executable: str,
    parameters: Mapping[str, Any],
    *,
    files: Sequence[Any] = (),
    respawn: bool = False,
    then: Any = None,
    **options: Any,
) -> Node:
    """If the node fails, so does the launch. If it ends well, `then` follows, or else a shutdown.

    With `respawn` it is started again instead, unless it refused its parameters.
    """

    def on_exit(event: Any, context: Any) -> Any:
        if context.is_shutdown or (respawn and event.returncode != BAD_INPUT):
            return None
        if event.returncode:  # only an exception makes launch exit with a status other than 0
            raise RuntimeError(f"The {executable} failed with status {event.returncode}.")
        return then or Shutdown()

    return Node(
        package="temporal_smoothing",
        executable=executable,
        parameters=[*files, {name: _verbatim(value) for name, value in parameters.items()}],
        output="screen",
        on_exit=on_exit,
        respawn=respawn,
        respawn_delay=_RESPAWN_DELAY,
        **options,
    )


def _verbatim(value: Any) -> ParameterValue:
    """launch_ros would read text as YAML, and turn a class named "no" into false."""
    if isinstance(value, str):
        return ParameterValue(value, value_type=str)
    return ParameterValue((list(value) or "") if isinstance(value, tuple) else value)
