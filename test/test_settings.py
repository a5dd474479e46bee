"""The settings, and the pages and files that list them."""

import re
from dataclasses import fields
from pathlib import Path

import pytest
import yaml

from temporal_smoothing import InputError
from temporal_smoothing.settings import NodeSettings, Settings

ROOT = Path(__file__).parents[1]
DECLARED = [*fields(Settings), *fields(NodeSettings)]


def as_yaml(value):
    return list(value) if isinstance(value, tuple) else value


def test_whole_numbers_and_lists_are_taken():
    settings = Settings().changed(c=1, classes=["road"], metric=Path("m.npz"))
    assert (repr(settings.c), settings.classes, settings.metric) == ("1.0", ("road",), "m.npz")


@pytest.mark.parametrize(
    "change",
    [
        {"sigma": 0},
        {"c": float("nan")},
        {"c": True},
        {"threads": 1.5},
        {"flow": 3},
        {"classes": [1]},
    ],
)
def test_a_bad_value_is_refused_by_name(change):
    with pytest.raises(InputError, match=f"{next(iter(change))} cannot be"):
        Settings().changed(**change)


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="'max_age'"):
        Settings().changed(maxage=1)


def test_the_parameter_file_has_each_default_under_its_help():
    text = (ROOT / "config" / "smoother.yaml").read_text()
    # The decoder depends on how the node is started, and ROS cannot type an empty list.
    expected = {each.name: as_yaml(each.default) for each in DECLARED}
    del expected["decoder"], expected["classes"]
    assert yaml.safe_load(text) == {"/**": {"ros__parameters": expected}}
    flowing = re.sub(r"\s*\n\s*(# )?", " ", text)
    for each in DECLARED:
        assert re.search(rf"{re.escape(each.metadata['help'])} {each.name}:", flowing)


def test_the_table_of_parameters_is_true():
    section = (ROOT / "docs" / "node.md").read_text().partition("## Parameters")[2]
    rows = re.findall(r"^\| `(\w+)` \| `(.*?)` \| (.*?) \| (.*) \|$", section, re.MULTILINE)
    assert [name for name, *_ in rows] == [each.name for each in DECLARED]
    for (_, default, allowed, meaning), each in zip(rows, DECLARED, strict=True):
        assert yaml.safe_load(default) == as_yaml(each.default)
        assert meaning == each.metadata["help"]
        listed = [yaml.safe_load(value) for value in re.findall("`(.*?)`", allowed)]
        assert tuple(listed) == (each.metadata["between"] or each.metadata["choices"])
