"""The message types that settings can choose. Each is imported only when it is chosen."""

from importlib import import_module

from temporal_smoothing.errors import InputError

IMAGE_TYPES = {"raw": "sensor_msgs/msg/Image", "compressed": "sensor_msgs/msg/CompressedImage"}
SCORES_TYPES = {
    "image": "sensor_msgs/msg/Image",
    "class_probabilities": "temporal_smoothing/msg/ClassProbabilities",
    "tensor_list": "isaac_ros_tensor_list_interfaces/msg/TensorList",
}


def message_class(name: str) -> type:
    package, _, kind = name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), kind)
    except (ImportError, AttributeError):
        raise InputError(
            f"The message {name} is not installed: build {package} with colcon and source the "
            "workspace, or set scores_type to image."
        ) from None
