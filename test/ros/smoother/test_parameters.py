import pytest
from rcl_interfaces.srv import DescribeParameters, GetParameters
from ros.graph import DECODER
from ros.rig import DEFAULTS, clip, library_labels, same

from temporal_smoothing import Smoother

STAMPS = [1.0, 1.1, 1.2, 1.3, 1.4]


def value_of(rig, name):
    request = GetParameters.Request(names=[name])
    return rig.graph.call(GetParameters, "temporal_smoothing/get_parameters", request).values[0]


def test_a_change_holds_from_the_next_frame_and_keeps_the_history(rig):
    frames, smoother = clip(STAMPS), Smoother()
    expected = [smoother.update(i, s, stamp=at).labels for i, s, at in frames[:3]]
    smoother.configure(c=1, sigma=0.2, kappa=5)
    expected += [smoother.update(i, s, stamp=at).labels for i, s, at in frames[3:]]

    rig.play(frames[:3])
    assert rig.set(c=1, sigma=0.2, kappa=5).successful
    rig.play(frames[3:])
    assert same(rig.labels(5), expected)
    assert not same(expected, library_labels(frames))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"sigma": 0}, "sigma cannot be 0"),
        ({"sigma": 0.0}, "sigma"),
        ({"sigma": float("nan")}, "sigma"),
        ({"sigma": None}, "cannot be deleted"),
        ({"sigam": 0.3}, "Did you mean 'sigma'"),
        ({"publish_on": "frames"}, "'scores', 'image'"),
        ({"classes": "/no/such/classes.txt"}, "classes.txt"),
        ({"method": "paper", "metric": "/no/such/metric.npz"}, "metric.npz"),
    ],
)
def test_a_refused_change_leaves_every_value_in_force(rig, change, reason):
    frames = clip(STAMPS)
    rig.play(frames[:3])
    outcome = rig.set(c=9.0, **change)
    assert not outcome.successful
    assert reason in outcome.reason
    assert value_of(rig, "c").double_value == DEFAULTS["c"]
    rig.play(frames[3:])
    assert same(rig.labels(5), library_labels(frames))


def test_classes_take_any_of_their_forms(rig, tmp_path):
    (tmp_path / "classes.txt").write_text("road\ncar\nperson\n")
    for classes in (3, ["a", "b", "c"], str(tmp_path / "classes.txt"), []):
        assert rig.set(classes=classes).successful
        assert len(rig.play(clip([1.0]))) == 1


def test_a_path_may_start_with_a_tilde(graph, tmp_path):
    home = {"HOME": str(tmp_path)}
    process = graph.start("smoother", environment=home, method="paper", metric="~/absent.json")
    assert process.popen.wait(120) == 2
    assert str(tmp_path / "absent.json") in process.log


def test_each_parameter_is_described(rig):
    request = DescribeParameters.Request(names=list(DEFAULTS))
    service = "temporal_smoothing/describe_parameters"
    described = {
        d.name: d for d in rig.graph.call(DescribeParameters, service, request).descriptors
    }
    assert all(described[name].description for name in DEFAULTS)
    assert described["sigma"].floating_point_range[0].from_value > 0
    assert "'paper'" in described["method"].additional_constraints


def test_lenient_values_and_a_misspelt_name_at_start(graph):
    process = graph.start("smoother", decoder=DECODER, c=1, classes=[], kapa=3.0, model="m.onnx")
    graph.wait_for(lambda: "Subscribed" in process.log)
    assert "no setting 'kapa'. Did you mean 'kappa'?" in process.log
    assert "model" not in process.log


def test_a_bad_value_at_start_is_one_line(graph):
    process = graph.start("smoother", decoder=DECODER, sigma=0)
    assert process.popen.wait(120) == 2
    assert process.log == "sigma cannot be 0: make it a number from 0.01 to 100.\n"
