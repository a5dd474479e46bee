from dataclasses import fields

import pytest

from temporal_smoothing import InputError
from temporal_smoothing.ros.common.settings import CLASSIFIER_GROUPS, SMOOTHER_GROUPS
from temporal_smoothing.ros.launching.arguments import descriptions, parameters_of, unused

GROUPS = (*SMOOTHER_GROUPS, *CLASSIFIER_GROUPS)


def test_every_setting_is_an_argument_that_takes_its_default_as_text():
    defaults = {each.name: each.default for group in GROUPS for each in fields(group)}
    assert descriptions().keys() == defaults.keys()
    given = {name: value for name, value in defaults.items() if value != ""}
    texts = {name: str(list(v) if isinstance(v, tuple) else v) for name, v in given.items()}
    assert parameters_of(GROUPS, texts) == given


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("c", "1", 1.0),
        ("tensor_name", "1e3", "1e3"),
        ("classes", "19", 19),
        ("classes", "1,no, blue sky", ("1", "no", "blue sky")),
        ("classes", "['road', 'car']", ("road", "car")),
        ("classes", "classes.txt", "classes.txt"),
        ("mean", "0.5", (0.5, 0.5, 0.5)),
        ("mean", "0.4,0.5,1", (0.4, 0.5, 1.0)),
    ],
)
def test_text_becomes_the_settings_type(name, text, value):
    assert parameters_of(GROUPS, {name: text, "sigma": ""}) == {name: value}


def test_a_class_file_may_have_a_comma_in_its_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a,b.txt").touch()
    assert parameters_of(GROUPS, {"classes": "~/a,b.txt"}) == {"classes": "~/a,b.txt"}


@pytest.mark.parametrize(("name", "text"), [("sigma", "high"), ("threads", "1.5"), ("fit", "crop")])
def test_a_bad_value_is_refused_with_its_name(name, text):
    with pytest.raises(InputError, match=f"{name} cannot be"):
        parameters_of(GROUPS, {name: text})


def test_arguments_without_effect_are_named():
    known = descriptions()
    misspelt, unneeded = unused({"mean": "0.5"}, ["sigam", "world", "mean"], known)
    assert misspelt == "There is no argument sigam. Did you mean sigma?"
    assert unneeded.startswith("mean is for the classifier")
    assert unused({"mean": "0.5", "model": "net.onnx"}, ["mean", "model"], known) == []
