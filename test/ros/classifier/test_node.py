import cv2
import numpy as np
import onnx
import pytest
from onnx_models import ANY_SIZE, echo_model, labelling_model, write_model
from rclpy.qos import ReliabilityPolicy
from ros.graph import DECODER, only_on_fast_dds
from ros.rig import Rig, header, library_labels, message, picture
from sensor_msgs.msg import CompressedImage, Image

from temporal_smoothing.messages.pixels import pixels_of
from temporal_smoothing.models.segmenter import Segmenter, SegmenterSettings
from temporal_smoothing.ros.common.dds import shared_memory_of


class Classifier:
    def __init__(self, graph, model, kind=Image, qos=(), **parameters):
        self.graph = graph
        self.process = graph.start("classifier", model=str(model), decoder=DECODER, **parameters)
        self.camera = graph.publisher(kind, "image", **dict(qos))
        self.outputs = graph.collect(Image, "probabilities")

    def answer(self, image):
        """Repeats the image until it is answered, since discovery takes its time."""

        def answered():
            self.camera.publish(image)
            self.graph.spin(0.3)
            return [output for output in self.outputs if output.header == image.header]

        return self.graph.wait_for(answered)[0]


def test_scores_carry_the_header_and_follow_the_parameters(graph, tmp_path):
    settings = {"mean": [0.1, 0.2, 0.3], "deviation": 2, "channel_order": "bgr"}
    classifier = Classifier(graph, echo_model(tmp_path), **settings)
    image = picture(0)
    scores = classifier.answer(message(image[..., ::-1], 1.0, "rgb8"))
    assert scores.encoding == "32FC3"
    np.testing.assert_allclose(pixels_of(scores), (image / 255 - settings["mean"]) / 2, atol=1e-6)

    classifier.camera.publish(message(image, 2.0, "bgr8", step=5))
    graph.wait_for(lambda: f"Refused a frame on {graph.namespace}/image" in classifier.process.log)
    assert classifier.answer(message(image, 3.0, "bgr8")).width == image.shape[1]


def test_labels_from_a_compressed_best_effort_camera(graph, tmp_path):
    qos = {"reliability": ReliabilityPolicy.BEST_EFFORT}
    model = labelling_model(tmp_path)
    classifier = Classifier(graph, model, CompressedImage, qos, image_transport="compressed")
    image = picture(0)
    png = CompressedImage(header=header(1.0), format="png")
    png.data.frombytes(cv2.imencode(".png", image)[1].tobytes())
    labels = classifier.answer(png)
    assert labels.encoding == "32SC1"
    np.testing.assert_array_equal(pixels_of(labels), image[..., ::-1].argmax(axis=2))


def test_when_behind_it_takes_the_newest_frame(graph, tmp_path):
    classifier = Classifier(graph, echo_model(tmp_path), min_latency=0.5)
    classifier.answer(message(picture(0), 1.0, "bgr8"))
    for stamp in range(2, 22):
        classifier.camera.publish(message(picture(0), stamp, "bgr8"))
    graph.wait_for(lambda: classifier.outputs[-1].header.stamp.sec == 21)
    assert len([output for output in classifier.outputs if output.header.stamp.sec > 1]) <= 3


def test_a_large_models_labels_are_the_offline_ones_down_to_a_thin_pole(graph, tmp_path):
    repeat = onnx.helper.make_node("Concat", ["image"] * 3, ["scores"], axis=1)
    model = write_model(tmp_path, [repeat], ANY_SIZE)
    image = np.full((480, 640, 3), (0, 0, 200), np.uint8)
    image[:, 301] = (0, 150, 0)
    scores = Segmenter(SegmenterSettings(model, mean=0.5))(image)
    assert scores.nbytes > 1e7
    (offline,) = library_labels([(image, scores, 1.0)])
    assert (offline[:, 301] != offline[:, 300]).all()

    rig = Rig(graph)
    graph.start("classifier", model=str(model), mean=0.5, decoder=DECODER)
    camera = graph.publisher(Image, "image")

    def answered():
        camera.publish(message(image, 1.0, "bgr8"))
        graph.spin(0.5)
        return rig.outputs

    assert np.array_equal(pixels_of(graph.wait_for(answered)[0]), offline)


@only_on_fast_dds
def test_a_signal_in_the_middle_of_a_frame_leaves_no_shared_memory(graph, tmp_path):
    classifier = Classifier(graph, echo_model(tmp_path), min_latency=2.5)
    classifier.answer(message(picture(0), 1.0, "bgr8"))  # a repeat of it is under way by now
    files = shared_memory_of(classifier.process.popen.pid)
    assert max(file.stat().st_size for file in files) > 2**20
    assert classifier.process.stop() == 0
    assert not any(file.exists() for file in files)


@pytest.mark.parametrize(
    ("parameters", "cause"), [({}, "No model is set"), ({"mean": [1.0, 2.0]}, "mean cannot be")]
)
def test_a_bad_start_ends_with_one_line(graph, parameters, cause):
    process = graph.start("classifier", decoder=DECODER, **parameters)
    assert process.popen.wait(120) == 2
    assert cause in process.log
    assert len(process.log.splitlines()) == 1
