"""A topic's message type: how to decode it, and how it looks in a ROS 2 bag."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

from rosbags.convert.converter import STATIC_MSGTYPE_RENAMES, is_same_wireformat, migrate_bytes
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.msg import normalize_msgtype
from rosbags.typesys.store import Typestore

from temporal_smoothing.recordings.bags.topic import Topic

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CLASS_PROBABILITIES = "temporal_smoothing/msg/ClassProbabilities"
TENSOR_LIST = "isaac_ros_tensor_list_interfaces/msg/TensorList"
TYPE_ERRORS = (SerdeError, TypesysError, KeyError, UnicodeDecodeError)

# Up to Humble, an SQLite bag holds no definitions.
_SCORES_FIELDS = {
    CLASS_PROBABILITIES: "std_msgs/Header header, sensor_msgs/Image scores, string kind, "
    "string[] class_names, float32[4] region",
    TENSOR_LIST: "std_msgs/Header header, Tensor[] tensors",
    "isaac_ros_tensor_list_interfaces/msg/Tensor": "string name, TensorShape shape, "
    "int32 data_type, uint64[] strides, uint8[] data",
    "isaac_ros_tensor_list_interfaces/msg/TensorShape": "uint8 rank, uint32[] dims",
}


@cache
def known_types() -> Typestore:
    """Humble's standard types, and those that carry scores."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in _SCORES_FIELDS.items():
        store.register(get_types_from_msg(fields.replace(", ", "\n"), name))
    return store


def ros2_type_name(topic: Topic) -> str:
    """Such as sensor_msgs/msg/Image, which ROS 1 and some converters write without `msg`."""
    if not topic.is_ros:
        return f"{topic.type} in {topic.encoding}".lstrip()
    name = normalize_msgtype(topic.type) if "/" in topic.type else topic.type
    return STATIC_MSGTYPE_RENAMES.get(name, name)


class MessageType:
    """A definition is parsed only when needed, so that an odd one harms only its own topic."""

    def __init__(self, topic: Topic) -> None:
        self._topic, self._is_ros1 = topic, topic.encoding == "ros1"
        self.name = ros2_type_name(topic)

    def to_cdr(self, data: bytes) -> bytes:
        """Convert a ROS 1 message. Any other stays as it is."""
        return bytes(self._from_ros1(data)) if self._is_ros1 else data

    def decoded(self, cdr: bytes) -> Any:
        return self._store.deserialize_cdr(memoryview(cdr), self.name)

    def as_ros2(self) -> Topic:
        """The topic that describes the output of `to_cdr`, with a definition if one is known."""
        topic = self._topic
        if not self._is_ros1 and (topic.definition or self.name not in self._store.fielddefs):
            return topic
        definition, _ = self._store.generate_msgdef(self.name, ros_version=2)
        return replace(
            topic,
            type=self.name,
            encoding="cdr",
            definition=definition.encode(),
            definition_encoding="ros2msg",
            type_hash=self._store.hash_rihs01(self.name),
        )

    @cached_property
    def _recorded_fields(self) -> dict[str, Any]:
        definition, encoding = self._topic.definition, self._topic.definition_encoding
        if encoding not in ("ros1msg", "ros2msg") or not definition:
            return {}
        return get_types_from_msg(definition.decode(), self.name)

    @cached_property
    def _store(self) -> Typestore:
        if self.name in (IMAGE, COMPRESSED_IMAGE) or not self._recorded_fields:
            return known_types()
        # Some standard types have changed since ROS 1, and every header has lost its `seq`.
        standard = get_typestore(Stores.ROS2_JAZZY).fielddefs if self._is_ros1 else {}
        return _store_of({**self._recorded_fields, **standard})

    @cached_property
    def _from_ros1(self) -> Callable[[bytes], memoryview]:
        types = _store_of(self._recorded_fields), self._store, self.name, self.name
        if is_same_wireformat(*types):
            return partial(self._store.ros1_to_cdr, typename=self.name)
        return partial(migrate_bytes, *types, {}, src_is2=False, dst_is2=True)


def _store_of(fields: dict[str, Any]) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    store.register(fields)
    return store
