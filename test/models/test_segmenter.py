import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx_models import echo_model, labelling_model, two_output_model, write_model

from temporal_smoothing import InputError, Smoother
from temporal_smoothing.models.segmenter import Segmenter
from temporal_smoothing.models.settings import SegmenterSettings

IMAGE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
RGB = IMAGE[..., ::-1] / 255


def segmenter(model, **settings):
    return Segmenter(SegmenterSettings(model=model, **settings))


def red_quarter():
    image = np.full((120, 240, 3), (255, 0, 0), np.uint8)
    image[:, :60] = (0, 0, 255)
    return image


@pytest.mark.parametrize(
    "shape", [(1, 3, "h", "w"), ("n", "h", "w", 3), (3, "h", "w"), (1, 3, 48, 64), (48, 64, 3)]
)
def test_every_layout_gets_rgb_in_0_to_1(tmp_path, shape):
    scores = segmenter(echo_model(tmp_path, shape))(IMAGE)
    assert scores.dtype == np.float32
    np.testing.assert_allclose(scores, RGB, atol=1e-6)


def test_mean_and_deviation_apply_in_the_models_channel_order(tmp_path):
    mean, deviation = [0.1, 0.2, 0.3], [0.5, 1, 2]
    model = echo_model(tmp_path)
    for order, pixels in (("rgb", RGB), ("bgr", IMAGE / 255)):
        scores = segmenter(model, mean=mean, deviation=deviation, channel_order=order)(IMAGE)
        np.testing.assert_allclose(scores, (pixels - mean) / deviation, atol=1e-6)


def test_half_precision_and_byte_models(tmp_path):
    half = segmenter(echo_model(tmp_path, pixel_type=onnx.TensorProto.FLOAT16))(IMAGE)
    assert half.dtype == np.float32
    np.testing.assert_allclose(half, RGB, atol=1e-3)
    whole = segmenter(echo_model(tmp_path, pixel_type=onnx.TensorProto.UINT8), mean=0.5)(IMAGE)
    np.testing.assert_array_equal(whole, IMAGE[..., ::-1])


def test_grey_images_and_grey_models(tmp_path):
    grey = IMAGE[..., 0]
    expected = np.dstack([grey / 255] * 3)
    np.testing.assert_allclose(segmenter(echo_model(tmp_path))(grey), expected, atol=1e-6)
    scores = segmenter(echo_model(tmp_path, (1, 1, "h", "w")))(np.dstack([grey] * 3))
    np.testing.assert_allclose(scores, expected[..., :1], atol=1e-6)


def test_one_given_side_keeps_the_aspect_ratio(tmp_path):
    model = echo_model(tmp_path)
    assert segmenter(model, input_width=32)(IMAGE).shape == (24, 32, 3)
    assert segmenter(model, input_height=96)(IMAGE).shape == (96, 128, 3)


@pytest.mark.parametrize("make", [echo_model, labelling_model])
def test_a_square_model_needs_no_fit_downstream(tmp_path, make):
    image = red_quarter()
    scores = segmenter(make(tmp_path, (1, 3, 40, 40)))(image)
    assert scores.shape[:2] == (40, 80)
    labels = Smoother(classes=3).update(image, scores, stamp=1.0).labels
    assert (labels[:, :54] == 0).all()
    assert (labels[:, 66:] == 2).all()


def test_150_classes_are_unstretched(tmp_path):
    repeat = onnx.helper.make_node("Concat", ["image"] * 50, ["scores"], axis=1)
    scores = segmenter(write_model(tmp_path, [repeat], (1, 3, 32, 32)))(red_quarter())
    assert scores.shape == (32, 64, 150)
    np.testing.assert_array_equal(scores[..., 147:], scores[..., :3])


def test_the_classes_axis_of_small_and_transposed_outputs(tmp_path):
    repeat = onnx.helper.make_node("Concat", ["image"] * 4, ["scores"], axis=1)
    model = write_model(tmp_path, [repeat], (1, 3, "h", "w"))
    for rows, columns in ((16, 24), (12, 12)):  # either axis could hold the 12 classes
        scores = segmenter(model)(IMAGE[:rows, :columns])
        np.testing.assert_allclose(scores[..., :3], RGB[:rows, :columns], atol=1e-6)
    transpose = onnx.helper.make_node("Transpose", ["image"], ["scores"], perm=[0, 2, 3, 1])
    scores = segmenter(write_model(tmp_path, [transpose], (1, 3, "h", "w")))(IMAGE)
    np.testing.assert_allclose(scores, RGB, atol=1e-6)


def test_minus_infinity_does_not_become_nan(tmp_path):
    logarithm = onnx.helper.make_node("Log", ["image"], ["scores"])
    scores = segmenter(write_model(tmp_path, [logarithm], (1, 3, 40, 40)))(red_quarter())
    assert not np.isnan(scores).any()
    assert scores[0, 0].argmax() == 0


def constant_model(folder, output, shape=(1, 3, 64, 64)):
    value = onnx.numpy_helper.from_array(output)
    constant = onnx.helper.make_node("Constant", [], ["scores"], value=value)
    return write_model(folder, [constant], shape, score_type=value.data_type)


@pytest.mark.parametrize(
    ("side", "shape"),
    [
        *((640, shape) for shape in ("1x84x8400", "1x25200x85", "1x300x6", "1x100x92", "1x6x6")),
        *((640, shape) for shape in ("1x1x100x7", "1x3x20x20x85", "100x7", "0x7", "1x0x6")),
        *((224, shape) for shape in ("1x1000", "1x1000x1x1", "1x257x384", "1000", "1x2")),
        *((32, shape) for shape in ("1x10", "1x10x1x1", "1x1")),
    ],
)
def test_detectors_and_image_classifiers_are_refused_with_their_shape(tmp_path, side, shape):
    output = np.zeros([int(length) for length in shape.split("x")], np.float32)
    with pytest.raises(InputError, match=f"has the shape {shape}, which is no map"):
        segmenter(constant_model(tmp_path, output, (1, 3, side, side)))(IMAGE)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((1, 19, 12, 20), (12, 20, 19)),  # padded to 384 rows inside
        ((1, 150, 128, 128), (128, 128, 150)),  # resized inside
        ((1, 128, 256, 3), (128, 256, 3)),
        ((1, 360, 640), (360, 640, 1)),
        ((360, 640), (360, 640, 1)),
        ((5, 45, 80), (45, 80, 5)),
    ],
)
def test_unusual_segmenters_are_not_refused(tmp_path, shape, expected):
    model = constant_model(tmp_path, np.zeros(shape, np.float32), (1, 3, 360, 640))
    assert segmenter(model)(np.zeros((360, 640, 3), np.uint8)).shape == expected


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("kind", [np.float32, np.float16, np.uint8, np.int64])
def test_class_ids_of_any_type_are_never_interpolated(tmp_path, kind, channels):
    ids = np.random.default_rng(0).choice([0, 7, 20], (1, 1, 16, 16)).repeat(channels, axis=1)
    scores = segmenter(constant_model(tmp_path, ids.astype(kind)))(IMAGE)
    assert scores.shape[:2] == (16, 21)
    labels = Smoother(score_kind="labels").update(IMAGE, scores).labels
    assert set(np.unique(scores)) == set(np.unique(labels)) == {0, 7, 20}


def test_an_output_is_chosen_by_name(tmp_path):
    model = two_output_model(tmp_path)
    np.testing.assert_allclose(segmenter(model)(IMAGE), RGB, atol=1e-6)
    np.testing.assert_allclose(segmenter(model, model_output="negative")(IMAGE), -RGB, atol=1e-6)
    with pytest.raises(InputError, match="set model_output to one of scores, negative"):
        segmenter(model, model_output="lanes")


def test_an_instance_segmenters_prototypes_are_not_taken_for_scores(tmp_path):
    path = two_output_model(tmp_path)
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"task": "segment"})
    onnx.save(model, path)
    with pytest.raises(InputError, match=r"not a detector or an image classifier\.$"):
        segmenter(path, model_output="negative")(IMAGE)


def test_unusable_models_are_refused_in_one_line(tmp_path):
    (tmp_path / "text.onnx").write_text("no model")
    for model, settings, cause in [
        ("", {}, "No model is set"),
        (tmp_path / "absent.onnx", {}, "no model file"),
        (tmp_path / "text.onnx", {}, "cannot be loaded"),
        (echo_model(tmp_path, (1, 100)), {}, "one float or uint8 image"),
        (echo_model(tmp_path, (8, 3, 48, 64)), {}, "one float or uint8 image"),
        (echo_model(tmp_path, (1, 3, 48, 64)), {"input_width": 32}, "leave input_width"),
    ]:
        with pytest.raises(InputError, match=cause) as refusal:
            segmenter(model, **settings)
        assert "\n" not in str(refusal.value)


def test_a_size_that_the_model_cannot_take_names_the_setting(tmp_path):
    blocks = onnx.helper.make_node("SpaceToDepth", ["image"], ["scores"], blocksize=32)
    model = write_model(tmp_path, [blocks], (1, 3, "h", "w"))
    with pytest.raises(InputError, match="64x48 image: set input_width"):
        segmenter(model)(IMAGE)


@pytest.mark.parametrize(
    "settings", [{"mean": [1, 2]}, {"mean": "red"}, {"mean": np.nan}, {"deviation": [1, 0, 1]}]
)
def test_bad_statistics_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        SegmenterSettings(**settings)


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="confines to one core")
def test_a_model_stays_on_the_cores_that_the_process_was_given(tmp_path):
    script = """
import os, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import numpy as np
from temporal_smoothing.models.segmenter import Segmenter, SegmenterSettings
segment = Segmenter(SegmenterSettings(sys.argv[1]))
for _ in range(50):
    segment(np.zeros((480, 640, 3), np.uint8))
used = set().union(*(os.sched_getaffinity(int(task)) for task in os.listdir("/proc/self/task")))
assert used == os.sched_getaffinity(0), used
"""
    subprocess.run([sys.executable, "-c", script, echo_model(tmp_path)], check=True)


def test_telemetry_is_off_before_onnxruntime_is_imported(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = """
import os, sys
def stop_at_import(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        os._exit(7 if os.environ.get("ORT_DISABLE_TELEMETRY") == "1" else 1)
sys.addaudithook(stop_at_import)
from temporal_smoothing.models.segmenter import Segmenter, SegmenterSettings
Segmenter(SegmenterSettings(sys.argv[1]))
"""
    assert subprocess.run([sys.executable, "-c", script, echo_model(tmp_path)]).returncode == 7
