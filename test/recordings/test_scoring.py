from bags import drive, write_folders

from temporal_smoothing.recordings.opening import open_recording
from temporal_smoothing.recordings.scoring import classified


def test_only_the_wanted_frames_are_classified(tmp_path):
    images, _ = write_folders(tmp_path, drive(4))
    recorded = classified(open_recording(images), lambda image: image[..., 0], only={1, 2}).frames()
    assert [frame.scores is not None for frame in recorded] == [False, True, True, False]
