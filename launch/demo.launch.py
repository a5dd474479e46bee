"""The synthetic drive, looping through all three nodes, in an unused domain on this machine."""

import os
from pathlib import Path

from launch import EventHandler, LaunchDescription
from launch.actions import (
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    UnsetEnvironmentVariable,
)
from launch.events.process import ProcessIO
from launch.launch_description_sources import PythonLaunchDescriptionSource

from temporal_smoothing.ros.demo.domain import private_environment
from temporal_smoothing.ros.launching.actions import our_node, setting_arguments, switch
from temporal_smoothing.synthetic import CLASSES, CLASSIFIER

CAMERA = PythonLaunchDescriptionSource(str(Path(__file__).with_name("camera.launch.py")))


def generate_launch_description():
    private = private_environment()
    watch = f"ROS_DOMAIN_ID={private['ROS_DOMAIN_ID']} ros2 topic hz /smoothed/labels"
    # The player renders first. A smoother that started meanwhile would report a missing camera.
    once_rendered = EventHandler(
        matcher=lambda event: isinstance(event, ProcessIO) and b"Waiting for" in event.text,
        entities=[OpaqueFunction(function=camera)],
        handle_once=True,
    )
    return LaunchDescription(
        [
            switch("rviz", "Open RViz."),
            *setting_arguments(),
            *(UnsetEnvironmentVariable(name) for name in os.environ.keys() - private.keys()),
            *(SetEnvironmentVariable(*item) for item in private.items() - os.environ.items()),
            LogInfo(msg=f"Rendering the drive. To watch from another terminal: {watch}"),
            RegisterEventHandler(once_rendered),
            our_node("player", {"loop": True, "readers": "temporal_smoothing classifier"}),
        ]
    )


def camera(context):
    given, street = context.launch_configurations, {}
    if not given["model"]:
        street = {"model": str(CLASSIFIER), "classes": given["classes"] or ",".join(CLASSES)}
    return [IncludeLaunchDescription(CAMERA, launch_arguments=street.items())]
