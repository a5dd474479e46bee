"""A bag through the smoother, on simulated time. It takes camera.launch.py's arguments too."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
    TimerAction,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CAMERA = PythonLaunchDescriptionSource(str(Path(__file__).with_name("camera.launch.py")))
LAST_FRAMES = 2.0  # seconds that the other nodes get once the bag has ended


def generate_launch_description():
    argument = DeclareLaunchArgument
    return LaunchDescription(
        [
            argument("bag", description="A ROS 2 or ROS 1 bag."),
            argument("image", default_value="image", description="The camera's topic in the bag."),
            argument("scores", default_value="probabilities", description="The scores' topic."),
            argument("speed", default_value="1.0", description="Below 1 plays slower."),
            argument("loop", default_value="false", description="Start again at the end."),
            IncludeLaunchDescription(CAMERA, launch_arguments={"use_sim_time": "true"}.items()),
            OpaqueFunction(function=player),
        ]
    )


def player(context):
    given = context.launch_configurations
    # Only what the smoother reads: a bag may also hold commands that would move the robot.
    topics = [given["image"]] if given["model"] else [given["image"], given["scores"]]
    parameters = {
        "input": ParameterValue(given["bag"], value_type=str),
        "topics": topics,
        "readers": "temporal_smoothing classifier" if given["model"] else "temporal_smoothing",
        "speed": float(given["speed"]),
        "loop": given["loop"].lower() == "true",
    }
    return [
        Node(
            package="temporal_smoothing",
            executable="player",
            namespace=given["namespace"],
            parameters=[parameters],
            remappings=[("/" + topic.lstrip("/"), topic) for topic in topics],
            output="screen",
            on_exit=TimerAction(period=LAST_FRAMES, actions=[Shutdown()]),
        )
    ]
