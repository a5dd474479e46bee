import argparse
from dataclasses import fields

import pytest

from temporal_smoothing import InputError
from temporal_smoothing.cli.input_flags import add_input_flags
from temporal_smoothing.cli.settings_flags import add_settings_flags, filled, settings_from
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.settings import Settings


def parsed(*words):
    parser = argparse.ArgumentParser()
    add_input_flags(parser)
    add_settings_flags(parser)
    return parser.parse_args(["input", *map(str, words)])


def test_every_setting_has_a_flag_and_keeps_its_default():
    assert {declared.name for declared in fields(Settings)} <= set(vars(parsed()))
    assert settings_from(parsed()) == Settings()


def test_a_flag_outranks_the_file_even_at_its_default(tmp_path):
    (file := tmp_path / "a.yaml").write_text("/**: {ros__parameters: {c: 2, method: paper}}")
    assert settings_from(parsed("--config", file, "--method", "adaptive")) == Settings(c=2)


def test_the_file_is_read_once(tmp_path):
    (file := tmp_path / "a.yaml").write_text("/**: {ros__parameters: {c: 2, input_width: 64}}")
    arguments = parsed("--config", file)
    assert settings_from(arguments).c == 2
    file.unlink()
    assert filled(SegmenterSettings(), arguments).input_width == 64


@pytest.mark.parametrize(
    ("text", "value"),
    [("19", 19), ("road, traffic sign", ("road", "traffic sign")), ("a.txt", "a.txt")],
)
def test_classes_are_a_count_a_list_or_a_file(text, value):
    assert settings_from(parsed("--classes", text)).classes == value


def test_the_model_takes_numbers_for_each_channel():
    model = filled(SegmenterSettings(), parsed("--mean", "0.1,0.2,0.3", "--deviation", "2"))
    assert (model.mean, model.deviation) == ((0.1, 0.2, 0.3), (2, 2, 2))


@pytest.mark.parametrize(
    "flag", ["--sigma=0", "--sigma=nan", "--c=0,5", "--threads=1.5", "--flow=x"]
)
def test_a_bad_value_is_refused_by_its_setting(flag):
    with pytest.raises(InputError, match=f"^{flag[2:].partition('=')[0]} cannot be"):
        settings_from(parsed(flag))
