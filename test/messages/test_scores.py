import numpy as np
import pytest
from messages.made import PICTURE, class_probabilities, image, tensor, tensor_list

from temporal_smoothing import InputError
from temporal_smoothing.messages.scores import read_scores

VALUES = np.random.default_rng(0).random((1, 6, 8, 5), np.float32)


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("channels", [1, 11, 600])
def test_an_array_survives_the_trip_through_an_image(dtype, channels):
    values = (np.arange(6 * 8 * channels) % 251).reshape(6, 8, channels).astype(dtype)
    read = read_scores(image(values)).values
    assert read.dtype == dtype
    assert np.array_equal(read, values.squeeze())


@pytest.mark.parametrize(("encoding", "alpha"), [("rgb8", 0), ("bgr8", 0), ("rgba8", 1)])
def test_a_grey_picture_is_read_as_in_mono8(encoding, alpha):
    grey = PICTURE[..., 0]
    scores = read_scores(image(np.dstack([grey] * 3 + [grey | 255] * alpha), encoding))
    assert scores.kind == read_scores(image(grey, "mono8")).kind
    assert np.array_equal(scores.values, grey)


def test_a_coloured_picture_is_refused():
    assert read_scores(image(PICTURE, "8UC3")).values.shape == PICTURE.shape
    with pytest.raises(InputError, match="coloured mask"):
        read_scores(image(PICTURE, "rgb8"))


def test_class_probabilities_say_their_kind_and_region():
    plain = read_scores(class_probabilities(VALUES[0]))
    assert (plain.kind, plain.region) == ("auto", None)
    told = read_scores(class_probabilities(VALUES[0], "logits", np.float32([0, -8, 64, 64])))
    assert (told.kind, told.region) == ("logits", (0, -8, 64, 64))
    with pytest.raises(InputError, match="kind cannot be 'odds'"):
        read_scores(class_probabilities(VALUES[0], "odds"))


@pytest.mark.parametrize(("dtype", "data_type"), [("u1", 2), ("i4", 5), ("i8", 7), ("f4", 9)])
def test_tensors_with_and_without_strides(dtype, data_type):
    values = (VALUES * 200).astype(dtype)
    assert np.array_equal(read_scores(tensor_list(tensor(values, data_type))).values, values)
    padded = np.pad(values, ((0, 0), (0, 0), (0, 3), (0, 0)))
    pitched = tensor(padded, data_type, strides=padded.strides)
    pitched.shape.dims = values.shape
    assert np.array_equal(read_scores(tensor_list(pitched)).values, values)


def test_one_of_several_tensors_is_chosen_by_name():
    message = tensor_list(tensor(VALUES * 0, 9, "aux"), tensor(VALUES, 9, "out"))
    assert np.array_equal(read_scores(message, "out").values, VALUES)
    with pytest.raises(InputError, match=r"\['aux', 'out'\]: set tensor_name"):
        read_scores(message)


def test_strides_in_elements_are_refused_not_misread():
    message = tensor_list(tensor(VALUES, 9, strides=[step // 4 for step in VALUES.strides]))
    with pytest.raises(InputError, match="strides"):
        read_scores(message)
