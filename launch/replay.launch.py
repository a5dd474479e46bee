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

from temporal_smoothing.ros.common.settings import PlayerSettings
from temporal_smoothing.ros.launching.actions import is_on, our_node, switch
from temporal_smoothing.ros.launching.arguments import parameters_of

CAMERA = PythonLaunchDescriptionSource(str(Path(__file__).with_name("camera.launch.py")))
LAST_FRAMES = 2.0  # seconds that the other nodes get once the bag has ended


def generate_launch_description():
    argument = DeclareLaunchArgument
    return LaunchDescription(
        [
            argument("bag", description="A ROS 2 or ROS 1 bag."),
            argument("speed", default_value="1.0", description="Below 1 plays slower."),
            switch("loop", "Start again at the end."),
            IncludeLaunchDescription(CAMERA, launch_arguments={"use_sim_time": "true"}.items()),
            OpaqueFunction(function=player),
        ]
    )


def player(context):
    given = context.launch_configurations
    # Only what the smoother reads: a bag may also hold commands that would move the robot.
    scores = given["probabilities"] or given["scores"]
    topics = (given["image"],) if given["model"] else (given["image"], scores)
    parameters = parameters_of([PlayerSettings], {"input": given["bag"], "speed": given["speed"]})
    parameters |= {
        "topics": topics,
        "readers": "temporal_smoothing classifier" if given["model"] else "temporal_smoothing",
        "loop": is_on(given, "loop"),
    }
    return [
        our_node(
            "player",
            parameters,
            namespace=given["namespace"],
            remappings=[("/" + topic.lstrip("/"), topic) for topic in topics],
            then=TimerAction(period=LAST_FRAMES, actions=[Shutdown()]),
        )
    ]
