import tracemalloc

import numpy as np
import pytest
from bags import PERIOD, ROS1, START, drive, drive_messages, write_mcap
from mcap.reader import make_reader
from mcap.writer import CompressionType, IndexType

from temporal_smoothing.recordings.bags.bag import Bag
from temporal_smoothing.recordings.opening import open_recording

FRAMES = list(drive(60))
MESSAGES = drive_messages(FRAMES)
LAYOUTS = {
    "zstd": {},
    "lz4": {"compression": CompressionType.LZ4},
    "uncompressed": {"compression": CompressionType.NONE},
    "no chunks": {"use_chunking": False},
    "no index": {"index_types": IndexType.NONE},
    "no message index": {"index_types": IndexType.CHUNK},
    "no statistics": {"use_statistics": False},
    "no channels in the summary": {"repeat_channels": False},
    "no schemas in the summary": {"repeat_schemas": False},
}
ORDERS = {
    "nearly in order": [MESSAGES[at ^ 1] for at in range(len(MESSAGES))],
    "topic by topic": sorted(MESSAGES, key=lambda entry: entry[0]),
}


def topics_and_times(path):
    return [(message.topic, message.time) for message in Bag(path).messages()]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_intact_file_is_read_whole_and_in_order(tmp_path, layout, order, caplog):
    path = write_mcap(tmp_path / "a.mcap", ORDERS[order], foreign=True, **LAYOUTS[layout])
    assert topics_and_times(path)[2:] == [entry[:2] for entry in MESSAGES]
    recording = open_recording(path, scores_topic="/probabilities")
    assert recording.frame_count == sum(frame.scores is not None for frame in recording.frames())
    assert recording.frame_count == len(FRAMES)
    assert not caplog.text


def test_a_file_converted_from_ros1_is_read(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", drive_messages(FRAMES, ROS1), ROS1)
    recorded = open_recording(path, scores_topic="/probabilities").frames()
    for frame, (image, scores) in zip(recorded, FRAMES, strict=True):
        np.testing.assert_array_equal(frame.image, image)
        np.testing.assert_array_equal(frame.scores.values, scores)


@pytest.mark.parametrize("kept", [0.3, 0.98, 0.99999])
@pytest.mark.parametrize("layout", ["zstd", "lz4", "uncompressed", "no chunks"])
def test_a_cut_file_gives_its_whole_messages(tmp_path, layout, kept, caplog):
    path = write_mcap(tmp_path / "a.mcap", MESSAGES, **LAYOUTS[layout])
    whole = list(Bag(path).messages())
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    left = list(Bag(path).messages())
    assert left == whole[: len(left)]
    assert len(left) > (kept - 0.06) * len(whole)
    assert "is cut off" in caplog.text


@pytest.mark.parametrize("layout", ["zstd", "uncompressed", "no statistics"])
def test_a_damaged_chunk_costs_only_its_own_messages(tmp_path, layout, caplog):
    path = write_mcap(tmp_path / "a.mcap", MESSAGES, **LAYOUTS[layout])
    with path.open("r+b") as file:
        chunk = make_reader(file).get_summary().chunk_indexes[2]
        file.seek(chunk.chunk_start_offset + 1000)
        file.write(bytes(4096))
    lost = range(chunk.message_start_time, chunk.message_end_time + 1)
    assert topics_and_times(path) == [entry[:2] for entry in MESSAGES if entry[1] not in lost]
    assert "the messages of one chunk are left out" in caplog.text


def test_a_file_without_chunks_is_not_loaded_whole(tmp_path):
    image = MESSAGES[0][2]
    messages = (("/image", START + at * PERIOD, image) for at in range(3000))
    path = write_mcap(tmp_path / "a.mcap", messages, use_chunking=False)
    tracemalloc.start()
    count = sum(1 for _ in Bag(path).messages())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3000
    assert peak < path.stat().st_size / 4
