"""The smoother behind a live camera, with our classifier if a model is given."""

from pathlib import Path

import launch.logging
from ament_index_python.packages import get_package_share_path
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from temporal_smoothing.cli.parameter_file import read_parameters
from temporal_smoothing.ros.common.dds import LARGE_SEGMENT_VARIABLE
from temporal_smoothing.ros.common.settings import CLASSIFIER_GROUPS, SMOOTHER_GROUPS
from temporal_smoothing.ros.launching.actions import is_on, our_node, setting_arguments, switch
from temporal_smoothing.ros.launching.arguments import parameters_of, unused

CONFIG = get_package_share_path("temporal_smoothing") / "config"


def generate_launch_description():
    return LaunchDescription([*arguments(), OpaqueFunction(function=nodes)])


def arguments():
    argument = DeclareLaunchArgument
    return [
        argument("image", default_value="image", description="The camera's topic."),
        argument("scores", default_value="probabilities", description="The scores' topic."),
        argument("probabilities", default_value="", description="Another name for scores."),
        argument(
            "config",
            default_value=str(CONFIG / "smoother.yaml"),
            description="The parameter file for both nodes. Arguments outrank it.",
        ),
        argument("namespace", default_value="", description="One for each camera."),
        switch("use_sim_time", "Follow /clock."),
        switch("respawn", "Start a node again when it exits."),
        switch("large_images", "Give the smoother 128 MB of shared memory, for large outputs."),
        switch("rviz", "Open RViz."),
        *setting_arguments(),
    ]


def nodes(context):
    given = dict(context.launch_configurations)
    typed_names = [word.partition(":=")[0] for word in context.argv]
    for note in unused(given, typed_names, [each.name for each in arguments()]):
        launch.logging.get_logger("temporal_smoothing").warning(note)
    config = Path(given["config"]).expanduser()
    if not config.is_file():  # launch_ros would only warn, and run on the defaults
        raise FileNotFoundError(f"There is no parameter file {config}: correct config:=.")
    if given["image"].endswith("/compressed"):
        given["image_transport"] = given["image_transport"] or "compressed"

    clock = {"use_sim_time": True} if is_on(given, "use_sim_time") else {}
    scores = given["probabilities"] or given["scores"]
    shared = {
        "files": [config],
        "namespace": given["namespace"],
        "remappings": [("image", given["image"]), ("probabilities", scores)],
        "respawn": is_on(given, "respawn"),
    }
    started = [
        our_node(
            "smoother",
            parameters_of(SMOOTHER_GROUPS, given) | clock,
            name="temporal_smoothing",
            additional_env={LARGE_SEGMENT_VARIABLE: "1"} if is_on(given, "large_images") else None,
            **shared,
        )
    ]
    if given["model"]:
        parameters = parameters_of(CLASSIFIER_GROUPS, given) | clock
        started.append(our_node("classifier", parameters, name="classifier", **shared))
    if is_on(given, "rviz"):
        started.append(rviz(given, config))
    return started


def rviz(given, config):
    layout, camera = CONFIG / "smoother.rviz", given["image"]
    remapping = "image", camera
    smoother = "/".join(["", *filter(None, given["namespace"].split("/")), "temporal_smoothing"])
    transport = given["image_transport"] or read_parameters(config, smoother).get("image_transport")
    if transport == "compressed":
        # RViz chooses the transport by the topic's name in its layout, before any remapping.
        text = layout.read_text().replace("Value: image\n", "Value: image/compressed\n")
        layout = Path(launch.logging.launch_config.log_dir, layout.name)
        layout.write_text(text)
        remapping = "image/compressed", camera.removesuffix("/compressed") + "/compressed"
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["--display-config", str(layout)],
        parameters=[{"use_sim_time": is_on(given, "use_sim_time")}],
        remappings=[remapping],
        output="screen",
    )
