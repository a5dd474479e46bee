import pytest
from onnx_models import echo_model
from ros.graph import DECODER

from temporal_smoothing import InputError
from temporal_smoothing.ros.common.qos_overrides import check_override


@pytest.mark.parametrize(
    ("executable", "override", "value", "remedy"),
    [
        ("smoother", "smoothed/labels.publisher.reliability", "sure", "reliable, best_effort"),
        ("smoother", "image.subscription.depth", "ten", "a whole number"),
        ("classifier", "image.subscription.durability", True, "transient_local, volatile"),
        ("player", "image.publisher.depth", -1, "from 0 to"),
    ],
)
def test_a_bad_override_at_start_is_one_line(graph, tmp_path, executable, override, value, remedy):
    name = f"qos_overrides.{graph.namespace}/{override}"
    model = str(echo_model(tmp_path))
    process = graph.start(executable, decoder=DECODER, model=model, **{name: value})
    assert process.popen.wait(120) == 2
    (line,) = process.log.splitlines()
    assert line.startswith(f"{name} cannot be {value!r}")
    assert remedy in line


def test_a_bad_override_is_refused_while_running(rig):
    name = f"qos_overrides.{rig.graph.namespace}/image/compressed.subscription.history"
    assert "keep_last" in rig.set(**{name: "all"}).reason


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("/image.publisher.history", "unknown", "keep_last, keep_all"),
        ("/image.publisher.history", "", "keep_last, keep_all"),
        ("/image.publisher.depth", 2.0, "whole number"),
        ("/image.publisher.depth", True, "whole number"),
        ("/image.publisher.depth", 2**40, "whole number"),
        ("/image.subscription.reliabilty", "reliable", "Did you mean 'reliability'"),
        ("/image.subscriber.depth", 1, "TOPIC.subscription.POLICY"),
        ("/image.depth", 1, "TOPIC.subscription.POLICY"),
        ("image.subscription.depth", 1, "full name"),
    ],
)
def test_each_kind_of_mistake_has_its_remedy(name, value, remedy):
    with pytest.raises(InputError, match=remedy):
        check_override(f"qos_overrides.{name}", value)


def test_other_nodes_overrides_and_any_letter_case_are_taken(graph):
    overrides = {
        "qos_overrides./scan.publisher_front.deadline": 10**8,
        f"qos_overrides.{graph.namespace}/image.subscription.reliability": "BEST_EFFORT",
        f"qos_overrides.{graph.namespace}/image.subscription.depth": 5000,
        f"qos_overrides.{graph.namespace}/probabilities.subscription.reliability": "system_default",
        f"qos_overrides.{graph.namespace}/smoothed/labels.publisher.history": "keep_all",
        f"qos_overrides.{graph.namespace}/smoothed/overlay.publisher.depth": 5000,
    }
    process = graph.start("smoother", decoder=DECODER, **overrides)
    graph.wait_for(lambda: "Subscribed" in process.log)
    (info,) = graph.wait_for(
        lambda: graph.node.get_subscriptions_info_by_topic(f"{graph.namespace}/image")
    )
    assert info.qos_profile.reliability.name == "BEST_EFFORT"
