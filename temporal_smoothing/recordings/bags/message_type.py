"""A topic's message type: how to read it, and how to describe it in a ROS 2 bag."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

from rosbags.convert.converter import STATIC_MSGTYPE_RENAMES, is_same_wireformat, migrate_bytes
from rosbags.interfaces import Connection, ConnectionExtRosbag1, MessageDefinitionFormat
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CLASS_PROBABILITIES = "temporal_smoothing/msg/ClassProbabilities"
TENSOR_LIST = "isaac_ros_tensor_list_interfaces/msg/TensorList"
TYPE_ERRORS = (SerdeError, TypesysError, KeyError)

_NO_HASH = "RIHS01_" + "0" * 64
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


class MessageType:
    """A definition is parsed only when needed, so that an odd one harms only its own topic."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._is_ros1 = isinstance(connection.ext, ConnectionExtRosbag1)
        self.name = STATIC_MSGTYPE_RENAMES.get(connection.msgtype, connection.msgtype)

    def to_cdr(self, data: bytes) -> bytes:
        return bytes(self._from_ros1(data)) if self._is_ros1 else data

    def decoded(self, cdr: bytes) -> Any:
        return self._store.deserialize_cdr(memoryview(cdr), self.name)

    def description(self) -> tuple[str, str]:
        """The ROS 2 definition and its hash, as far as they are known."""
        recorded = self._connection
        if recorded.msgdef.data and not self._is_ros1:
            return recorded.msgdef.data, recorded.digest or _NO_HASH
        if self.name not in self._store.fielddefs:
            return "", _NO_HASH
        definition, _ = self._store.generate_msgdef(self.name, ros_version=2)
        return definition, self._store.hash_rihs01(self.name)

    @cached_property
    def _recorded_fields(self) -> dict[str, Any]:
        definition = self._connection.msgdef
        if definition.format != MessageDefinitionFormat.MSG or not definition.data:
            return {}
        return get_types_from_msg(definition.data, self.name)

    @cached_property
    def _store(self) -> Typestore:
        if self.name in (IMAGE, COMPRESSED_IMAGE) or not self._recorded_fields:
            return known_types()
        # Some standard types changed since ROS 1, and all lost the header's `seq`.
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
