import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import yaml
from bags import ROS1, drive, drive_messages, header, write_bag, write_ros1_bag
from disks import full_disk
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from temporal_smoothing import InputError
from temporal_smoothing.recordings.bags.bag import Bag
from temporal_smoothing.recordings.opening import open_recording

FRAMES = list(drive(60))
MESSAGES = drive_messages(FRAMES)
ROS2_FORMS = [
    *(("MCAP", compression) for compression in ("NONE", "STORAGE", "FILE", "MESSAGE")),
    *(("SQLITE3", compression) for compression in ("NONE", "FILE", "MESSAGE")),
]
ROS1_FORMS = [("ROS1", compression) for compression in (None, "BZ2", "LZ4")]


def write_file(folder, storage, compression, messages=MESSAGES):
    """The bag's one file, with no metadata.yaml."""
    if storage == "ROS1":
        return write_ros1_bag(folder / "bag.bag", drive_messages(FRAMES, ROS1), compression)
    (write_bag(folder / "bag", messages, storage, compression) / "metadata.yaml").unlink()
    (file,) = (folder / "bag").iterdir()
    return file


def frames_read(path):
    """How many frames there are, all of which must be right."""
    recording = open_recording(path, image_topic="/image", scores_topic="/probabilities")
    recorded = list(recording.frames())
    assert len(recorded) == recording.frame_count
    assert recording.rate == pytest.approx(10, rel=1e-3)
    for frame, (image, scores) in zip(recorded, FRAMES, strict=False):
        np.testing.assert_array_equal(frame.image, image)
        if frame is not recorded[-1] or frame.scores:
            np.testing.assert_array_equal(frame.scores.values, scores)
    return len(recorded)


@pytest.mark.parametrize("form", ROS2_FORMS)
def test_a_ros2_bag_is_read_with_and_without_its_metadata(tmp_path, form, caplog):
    bag = write_bag(tmp_path / "bag", MESSAGES, *form)
    assert frames_read(bag) == 60
    (bag / "metadata.yaml").write_bytes(b"")
    assert frames_read(bag) == 60
    (bag / "metadata.yaml").unlink()
    assert frames_read(bag) == frames_read(next(bag.iterdir())) == 60
    assert not caplog.text


@pytest.mark.parametrize("form", ROS1_FORMS)
def test_a_ros1_bag_is_read(tmp_path, form):
    assert frames_read(write_file(tmp_path, *form)) == 60


def test_an_old_bag_without_type_definitions_is_read(tmp_path):
    file = write_file(tmp_path, "SQLITE3", "NONE")
    with closing(sqlite3.connect(file)) as database:
        database.executescript("DROP TABLE message_definitions; DROP TABLE schema;")
    assert frames_read(file) == 60


@pytest.mark.parametrize("padding", [b"", bytes(50_000)], ids=["short", "zeros"])
@pytest.mark.parametrize("form", ROS2_FORMS + ROS1_FORMS)
def test_a_cut_bag_is_read_up_to_the_cut(tmp_path, form, padding, caplog):
    file = write_file(tmp_path, *form)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2] + padding)
    assert 24 <= frames_read(file) <= 32
    assert f"{file} is cut off" in caplog.text


def test_no_room_to_unpack_names_the_folder(tmp_path):
    file = write_file(tmp_path, "MCAP", "FILE")
    with full_disk(after=1000), pytest.raises(InputError, match="set TMPDIR"):
        Bag(file)


def test_a_ros1_bag_that_was_never_closed_is_read(tmp_path, caplog):
    data = write_file(tmp_path, "ROS1", None).read_bytes()
    at = data.index(b"index_pos=") + len(b"index_pos=")
    index = int.from_bytes(data[at : at + 8], "little")
    (tmp_path / "run.bag.active").write_bytes(data[:at] + bytes(8) + data[at + 8 : index])
    assert frames_read(tmp_path / "run.bag.active") == 60
    assert "is cut off" in caplog.text


def test_rows_left_in_the_write_ahead_log_are_read(tmp_path, caplog):
    file = write_file(tmp_path, "SQLITE3", "NONE")
    with closing(sqlite3.connect(file, isolation_level=None)) as recorder:
        rows = recorder.execute("SELECT * FROM messages WHERE id > 150").fetchall()
        recorder.executescript("DELETE FROM messages WHERE id > 150; PRAGMA journal_mode = WAL;")
        recorder.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        shutil.copytree(file.parent, tmp_path / "after_power_loss")
    assert frames_read(tmp_path / "after_power_loss") == 60
    assert "never closed" in caplog.text


@pytest.fixture
def split_bag(tmp_path):
    folder = tmp_path / "split"
    folder.mkdir()
    for part in range(12):
        messages = MESSAGES[part * 15 : (part + 1) * 15]
        write_file(tmp_path / str(part), "MCAP", "NONE", messages).rename(folder / f"a_{part}.mcap")
    return folder


def test_a_split_bag_is_read_in_order_though_its_last_part_is_empty(split_bag, caplog):
    (split_bag / "a_12.mcap").touch()
    assert frames_read(split_bag) == 60
    assert "a_12.mcap is cut off" in caplog.text


def test_the_metadata_says_which_files_belong(split_bag):
    listed = {"relative_file_paths": ["split/a_0.mcap", "split/a_1.mcap"]}
    (split_bag / "metadata.yaml").write_text(yaml.dump({"rosbag2_bagfile_information": listed}))
    assert frames_read(split_bag) == 10
    (split_bag / "a_1.mcap").unlink()
    with pytest.raises(InputError, match=r"a_1\.mcap is missing"):
        Bag(split_bag)


def test_separate_recordings_are_not_joined(split_bag):
    shutil.copy(split_bag / "a_0.mcap", split_bag / "b_0.mcap")
    with pytest.raises(InputError, match="several recordings"):
        Bag(split_bag)


@pytest.mark.parametrize("content", [b"", b"\xff\xfe text\n" * 500], ids=["empty", "text"])
@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.db3.zstd"])
def test_other_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="is no ROS bag"):
        Bag(tmp_path / name)


def test_ros1_messages_take_their_ros2_form(tmp_path):
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(get_types_from_msg("Header header\nint32 ticks", "robot/msg/Wheel"))
    distance = store.types["sensor_msgs/msg/Range"](header(5, ROS1), 0, 0.5, 0.0, 4.0, 2.5)
    wheel = store.types["robot/msg/Wheel"](header(5, ROS1), 7)
    messages = [("/tf_static", 5, distance), ("/wheel", 6, wheel)]
    bag = Bag(write_ros1_bag(tmp_path / "a.bag", messages, store=store))

    first, second = bag.messages()
    jazzy = get_typestore(Stores.ROS2_JAZZY).deserialize_cdr(first.data, "sensor_msgs/msg/Range")
    assert (jazzy.header.frame_id, jazzy.range, jazzy.variance) == ("front", 2.5, 0)
    assert bag.decoded(second).ticks == 7
    assert b"seq" not in bag.types["/wheel"].as_ros2().definition
    assert [topic.latched for topic in bag.topics.values()] == [True, False]
