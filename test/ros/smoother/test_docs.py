"""The node's pages against the running node and its source."""

import re
from pathlib import Path

import numpy as np
from ros.rig import message, picture, scores_of, values

from temporal_smoothing.ros.common.interfaces import IMAGE_TYPES, SCORES_TYPES

ROOT = Path(__file__).parents[3]


def table(heading):
    section = (
        (ROOT / "docs/node.md").read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    )
    return [re.findall("`(.*?)`", line) for line in section.splitlines() if line.startswith("| `")]


def test_the_tables_of_topics(rig):
    def in_graph(query):
        found = query("temporal_smoothing", rig.graph.namespace)
        prefix = f"{rig.graph.namespace}/"
        return {(topic.removeprefix(prefix), kind.replace("/msg", "")) for topic, (kind,) in found}

    published = {tuple(row[:2]) for row in table("Published topics")}
    found = in_graph(rig.graph.node.get_publisher_names_and_types_by_node)
    assert {topic for topic, _ in found - published} == {"/rosout", "/parameter_events"}
    assert {topic for topic, _ in published - found} <= {"smoothed/label_info"}

    subscribed = [tuple(row[:2]) for row in table("Subscribed topics")]
    assert in_graph(rig.graph.node.get_subscriber_names_and_types_by_node) <= set(subscribed)
    kinds = [*IMAGE_TYPES.values(), *SCORES_TYPES.values()]
    assert [kind for _, kind in subscribed] == [kind.replace("/msg", "") for kind in kinds]


def test_the_table_of_diagnostics(rig):
    keys = [row[0] for row in table("Diagnostics")]
    twins = [key.replace("frames", "scores").replace("published", "used") for key in keys[:7]]
    assert set(values(rig.status())) == {*keys, *twins}


def test_each_message_of_the_troubleshooting_page_exists():
    source = "".join(file.read_text() for file in (ROOT / "temporal_smoothing").rglob("*.py"))
    source = re.sub(r'"\n\s*f?"', "", source)
    cells = re.findall(
        r"^\| (`.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.MULTILINE
    )
    assert len(cells) > 15
    assert [words for words in re.findall("`(.*?)`", "".join(cells)) if words not in source] == []


def test_the_recipe_for_a_users_own_node(rig):
    recipe = {}
    exec(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/neighbours.md").read_text(), re.S)[1],
        recipe,
    )
    image, scores = message(picture(0), 1.0, "bgr8"), scores_of(picture(0), 0)
    (labels,) = rig.play(
        [(image, recipe["scores_message"](np.log(scores).transpose(2, 0, 1), image), 1.0)]
    )
    rig.reset()
    assert (labels == rig.play([(image, scores, 1.0)])[0]).mean() > 0.98
