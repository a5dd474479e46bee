"""The smoother behind a live camera, with our classifier if a model is given."""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from temporal_smoothing.ros.dds import large_image_profile

PACKAGE = "temporal_smoothing"
CONFIG = get_package_share_path(PACKAGE) / "config"
BOOLEAN = ["true", "false", "True", "False"]


def generate_launch_description():
    argument = DeclareLaunchArgument
    return LaunchDescription(
        [
            argument("image", default_value="image", description="The camera's topic."),
            argument("scores", default_value="probabilities", description="The scores' topic."),
            argument("model", default_value="", description="An ONNX segmenter to run."),
            argument("classes", default_value="", description="A class file, or a,list,of,names."),
            argument(
                "publish_on", default_value="", description="scores, or image for each frame."
            ),
            argument(
                "config",
                default_value=str(CONFIG / "smoother.yaml"),
                description="The parameter file. The arguments above outrank it.",
            ),
            argument("namespace", default_value="", description="One for each camera."),
            argument("use_sim_time", default_value="false", choices=BOOLEAN),
            argument(
                "large_images",
                default_value="false",
                choices=BOOLEAN,
                description="Give the smoother the DDS profile, for large outputs.",
            ),
            argument("rviz", default_value="false", choices=BOOLEAN, description="Open RViz."),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context):
    given = context.launch_configurations
    config = Path(given["config"]).expanduser()
    if not config.is_file():  # launch_ros would only warn, and run on the defaults
        raise FileNotFoundError(f"There is no parameter file {config}: correct config:=.")

    def is_on(name):
        return given[name].lower() == "true"

    def text(*names):
        return {name: ParameterValue(given[name], value_type=str) for name in names if given[name]}

    shared = {"use_sim_time": True} if is_on("use_sim_time") else {}
    placed = {
        "namespace": given["namespace"],
        "remappings": [("image", given["image"]), ("probabilities", given["scores"])],
        "additional_env": large_image_profile() if is_on("large_images") else None,
        "output": "screen",
    }
    if given["image"].endswith("/compressed"):
        shared["image_transport"] = "compressed"

    def ours(executable, name, parameters):
        return Node(
            package=PACKAGE,
            executable=executable,
            name=name,
            parameters=[config, shared | parameters],
            on_exit=Shutdown(),
            **placed,
        )

    smoother = text("classes", "publish_on")
    if "," in given["classes"] and not Path(given["classes"]).exists():
        smoother["classes"] = ParameterValue([name.strip() for name in given["classes"].split(",")])
    started = [ours("smoother", "temporal_smoothing", smoother)]
    if given["model"]:
        started.append(ours("classifier", "classifier", text("model")))
    if is_on("rviz"):
        layout = ["--display-config", str(CONFIG / "smoother.rviz")]
        clock = {"use_sim_time": is_on("use_sim_time")}
        started.append(
            Node(
                package="rviz2", executable="rviz2", arguments=layout, parameters=[clock], **placed
            )
        )
    return started
