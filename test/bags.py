"""A small drive, and real bags and folders of it."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.recordings.bags.message_type import IMAGE, known_types

START, PERIOD = 1_700_000_000 * 10**9, 10**8  # ns
ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), known_types()


def drive(frames, rows=48, columns=64):
    """(image, scores) of a sliding texture, whose three classes are noisy bands."""
    random = np.random.default_rng(0)
    scene = random.integers(0, 256, (rows, columns + frames, 3), np.uint8)
    scene = cv2.GaussianBlur(scene, (3, 3), 0)
    bands = np.eye(3)[np.arange(rows) * 3 // rows][:, None]
    for index in range(frames):
        scores = bands + 2 * random.random((rows, columns, 3))
        scores /= scores.sum(axis=2, keepdims=True)
        yield scene[:, index : index + columns].copy(), scores.astype(np.float32)


def write_folders(folder, frames):
    """`images` and `scores`, with the frames named 1, 2, 3 and so on."""
    for name in ("images", "scores"):
        (folder / name).mkdir(parents=True)
    for number, (image, scores) in enumerate(frames, 1):
        cv2.imwrite(str(folder / "images" / f"{number}.png"), image)
        np.save(folder / "scores" / f"{number}.npy", scores)
    return folder / "images", folder / "scores"


def header(time, store=ROS2):
    stamp = store.types["builtin_interfaces/msg/Time"](*divmod(time, 10**9))
    return store.types["std_msgs/msg/Header"](*([0] if store is ROS1 else []), stamp, "front")


def image_message(pixels, time, encoding="", store=ROS2):
    fields = ImageFields.of(pixels, encoding)
    return store.types[IMAGE](header=header(time, store), **vars(fields))


def drive_messages(frames, store=ROS2, every=1, lag=0):
    """(topic, time, message): a camera, a classifier that is `lag` frames late, and a bystander."""
    messages = []
    for index, (image, scores) in enumerate(frames):
        time = START + index * PERIOD
        messages.append(("/image", time, image_message(image, time, "bgr8", store)))
        messages.append(("/status", time + 2, store.types["std_msgs/msg/String"](f"at {index}")))
        if index % every == 0:
            message = image_message(scores, time, store=store)
            messages.append(("/probabilities", time + lag * PERIOD + 1, message))
    return sorted(messages, key=lambda entry: entry[1])


def write_bag(path, messages, storage="MCAP", compression="NONE", store=ROS2):
    """A ROS 2 bag's folder. `compression` is NONE, FILE, MESSAGE or STORAGE."""
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    _write(writer, messages, store, store.serialize_cdr)
    return path


def write_ros1_bag(path, messages, compression=None, store=ROS1):
    """`compression` is BZ2 or LZ4. Messages on /tf_static are latched."""
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 200_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    _write(writer, messages, store, store.serialize_ros1, {"/tf_static": {"latching": 1}})
    return path


def write_mcap(path, messages, store=ROS2, foreign=False, **layout):
    """One file by the mcap library, in the given order. Each message was published 5 ns earlier.

    `foreign` adds a JSON channel without a schema, and a protobuf one.
    """
    from mcap.writer import Writer

    version, encoding = (1, "ros1") if store is ROS1 else (2, "cdr")
    serialize = store.serialize_ros1 if store is ROS1 else store.serialize_cdr
    with path.open("wb") as file:
        writer, channels = Writer(file, **{"chunk_size": 200_000, **layout}), {}
        writer.start()
        if foreign:
            pose = writer.register_schema("foxglove.Pose", "protobuf", b"\xff\xfe")
            for channel in (("/notes", "json", 0), ("/pose", "protobuf", pose)):
                writer.add_message(writer.register_channel(*channel), START, b"{}", START)
        for number, (topic, time, message) in enumerate(messages):
            kind = message.__msgtype__
            if topic not in channels:
                definition = store.generate_msgdef(kind, ros_version=version)[0].encode()
                name = kind.replace("/msg/", "/") if store is ROS1 else kind
                schema = writer.register_schema(name, f"ros{version}msg", definition)
                channels[topic] = writer.register_channel(topic, encoding, schema)
            data = bytes(serialize(message, kind))
            writer.add_message(channels[topic], time, data, time - 5, number)
        writer.finish()
    return path


def _write(writer, messages, store, serialize, options=None):
    connections = {}
    with writer:
        for topic, time, message in messages:
            kind, extra = message.__msgtype__, (options or {}).get(topic, {})
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store, **extra)
            writer.write(connections[topic], time, serialize(message, kind))
