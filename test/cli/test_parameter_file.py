from pathlib import Path

import pytest

from temporal_smoothing import InputError
from temporal_smoothing.cli.parameter_file import read_parameters
from temporal_smoothing.settings import Settings

PLAIN = "/**:\n  ros__parameters:\n    sigma: 5e-1\n    c: 1\n    classes: [road, 'no']\n"
TWO_CAMERAS = """
/**: {ros__parameters: {c: 1}}
/front/temporal_smoothing: {ros__parameters: {sigma: 2}}
/rear/temporal_smoothing: {ros__parameters: {sigma: 3}}
/rear/classifier: {ros__parameters: {input_width: 64}}
"""


@pytest.fixture
def read(tmp_path):
    def read(text, node=None, encoding="utf-8"):
        (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
        return read_parameters(tmp_path / "a.yaml", node)

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN, "utf-8"),
        (PLAIN.replace("\n", "\r\n"), "utf-8-sig"),
        (PLAIN, "utf-16"),
        (PLAIN + "    use_sim_time: true\n    qos_overrides: {/a: {depth: 1}}\n", "utf-8"),
        (PLAIN.replace("    c: 1", "/**:\n  ros__parameters:\n    c: 1"), "utf-8"),
        (PLAIN + "planner: {ros__parameters: {sigma: 9, speed: 1, radius: 2}}", "utf-8"),
        *(
            (PLAIN.replace("/**", node), "utf-8")
            for node in ("temporal_smoothing", "/a/b/temporal_smoothing", "/**/steady", "/a/*")
        ),
    ],
)
def test_forms_that_mean_the_same(read, text, encoding):
    assert read(text, encoding=encoding) == {"sigma": 0.5, "c": 1.0, "classes": ("road", "no")}


def test_of_several_smoothers_one_must_be_named(read):
    with pytest.raises(InputError, match="--config-node for /front/temporal_smoothing or /rear"):
        read(TWO_CAMERAS)
    with pytest.raises(InputError, match="no node /left"):
        read(TWO_CAMERAS, "/left")
    assert read(TWO_CAMERAS, "front/temporal_smoothing") == {"c": 1, "sigma": 2}
    assert read(TWO_CAMERAS, "/rear/temporal_smoothing") == {"c": 1, "sigma": 3, "input_width": 64}


def test_another_nodes_shared_parameter_is_reported(read, caplog):
    assert "wheel_base" not in read(PLAIN + "    wheel_base: 0.4\n")
    assert "'wheel_base' is no setting" in caplog.text


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (PLAIN.replace("sigma", "sigam"), "Did you mean 'sigma'"),
        (PLAIN.replace("c:", "C:"), "Did you mean 'c'"),
        (PLAIN.replace("5e-1", "0"), "sigma cannot be 0"),
        (PLAIN.replace("5e-1", "0,5"), "sigma cannot be '0,5'"),
        (PLAIN.replace("5e-1", ""), "sigma cannot be ''"),
        (PLAIN.replace("ros__", "ros_"), "outside any node's parameters"),
        (PLAIN.replace("    c: 1\n", "") + "  c: 1", "c is outside any node's parameters"),
        (PLAIN.replace("    c", "\tc"), "is not YAML"),
        ("/**: {ros__parameters: {c: &a 1, sigma: *a}}", "no YAML aliases"),
        ("planner: {ros__parameters: {speed: 1}}", "no parameters for temporal_smoothing"),
        ("sigma: 0.5", "outside any node's parameters"),
        ("", "outside any node's parameters"),
    ],
)
def test_refusals_are_one_line_that_names_the_file(read, text, complaint):
    with pytest.raises(InputError, match=rf"^[^\n]*a\.yaml[^\n]*{complaint}[^\n]*$"):
        read(text)


def test_the_shipped_file_gives_the_defaults():
    given = read_parameters(Path(__file__).parents[2] / "config" / "smoother.yaml")
    defaults = {**vars(Settings()), "classes": given.get("classes")}  # empty, in any spelling
    assert not defaults["classes"]
    assert {name: given.get(name) for name in defaults} == defaults
