"""The synthetic drive, looping through all three nodes, in an unused domain on this machine."""

import os
from pathlib import Path

from launch import EventHandler, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    LogInfo,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
    UnsetEnvironmentVariable,
)
from launch.events.process import ProcessIO
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from temporal_smoothing.ros.dds import private_environment
from temporal_smoothing.synthetic import CLASSES, CLASSIFIER

CAMERA = PythonLaunchDescriptionSource(str(Path(__file__).with_name("camera.launch.py")))


def generate_launch_description():
    private = private_environment()
    watch = f"ROS_DOMAIN_ID={private['ROS_DOMAIN_ID']} ros2 topic hz /smoothed/labels"
    street = {"model": str(CLASSIFIER), "classes": ",".join(CLASSES)}
    # Started any sooner, the smoother would report a missing camera.
    once_rendered = EventHandler(
        matcher=lambda event: isinstance(event, ProcessIO) and b"Waiting for" in event.text,
        entities=[IncludeLaunchDescription(CAMERA, launch_arguments=street.items())],
        handle_once=True,
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument("rviz", default_value="false", description="Open RViz."),
            *(UnsetEnvironmentVariable(name) for name in os.environ.keys() - private.keys()),
            *(SetEnvironmentVariable(*item) for item in private.items() - os.environ.items()),
            LogInfo(msg=f"Rendering the drive. To watch from another terminal: {watch}"),
            RegisterEventHandler(once_rendered),
            Node(
                package="temporal_smoothing",
                executable="player",
                parameters=[{"loop": True, "readers": "temporal_smoothing classifier"}],
                output="screen",
                on_exit=Shutdown(),
            ),
        ]
    )
