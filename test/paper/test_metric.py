import json
import os
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from temporal_smoothing import InputError, Smoother
from temporal_smoothing.paper.embedding import Embedding
from temporal_smoothing.paper.metric import EUCLIDEAN, SHIPPED, Metric


def file_with(**changes):
    return json.dumps(json.loads(EUCLIDEAN.to_json()) | changes).encode()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("metric") / "metric.json"


@pytest.mark.parametrize("full", [False, True])
def test_a_metric_survives_its_file(full, path):
    axes = np.random.default_rng(0).normal(size=(9, 140))
    weights = axes.T @ axes if full else axes[0] ** 2
    path.write_text(Metric(weights).to_json(source="a note"))
    np.testing.assert_array_equal(Metric.load(path).weights, weights)


def test_distances_are_eq_3():
    rng = np.random.default_rng(0)
    gaps, axes = rng.normal(size=(2, 5, 140))
    np.testing.assert_allclose(Metric(axes.T @ axes).distances(gaps), ((gaps @ axes.T) ** 2).sum(1))
    np.testing.assert_allclose(Metric(axes[0] ** 2).distances(gaps), ((gaps * axes[0]) ** 2).sum(1))


BAD = {
    "empty": (b"", "cannot be used"),
    "pickle": (pickle.dumps(np.ones(140)), "cannot be used"),
    "deeply nested": (b"[" * 10**6, "cannot be used"),
    "huge": (b" " * 2**22, "bytes"),
    "other JSON": (b"[1]", "holds no metric"),
    "newer": (file_with(version=2), "version"),
    "short": (file_with(weights=[1] * 139), "neither"),
    "ragged": (file_with(weights=[[1]] * 139 + [[1, 2]]), "not a number"),
    "text": (file_with(weights=["1"] * 140), "not a number"),
    "NaN": (file_with(weights=[float("nan")] * 140), "NaN"),
    "vast": (file_with(weights=[1e300] * 140), "beyond"),
    "vast integer": (file_with(weights=[10**400] * 140), "too large"),
    "zero": (file_with(weights=[0] * 140), "zero"),
    "tiny": (file_with(weights=[5e-324] * 140), "zero"),
    "negative": (file_with(weights=[1] * 139 + [-1]), "negative"),
    "lopsided": (file_with(weights=np.tri(140).tolist()), "symmetric"),
    "indefinite": (file_with(weights=(np.eye(140) - 0.1).tolist()), "semidefinite"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_in_one_line_when_the_smoother_is_made(name, path):
    content, cause = BAD[name]
    path.write_bytes(content)
    with pytest.raises(InputError, match=rf"\A.*metric\.json.*{cause}.*learn-metric.*\Z"):
        Smoother(method="paper", metric=path)


def test_what_is_no_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "missing", ".", "a\0b", "a" * 5000):
        with pytest.raises(InputError):
            Metric.load(tmp_path / name)


def is_refused_or_usable(path):
    try:
        metric = Metric.load(path)
    except InputError as error:
        return "\n" not in str(error)
    embedding = Embedding.of(metric, sigma=0.01)
    return all(np.isfinite(part).all() for part in embedding)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.integers(0, 3000), st.integers(0, 30), st.binary(max_size=4))
def test_damaged_bytes_never_raise_anything_else(path, start, length, patch):
    content = SHIPPED.read_bytes()
    path.write_bytes(content[:start] + patch + content[start + length :])
    assert is_refused_or_usable(path)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("a"), inner),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(JSON, JSON, st.sampled_from([0, 1, 20, 139, 140]))
def test_any_json_as_weights_never_raises_anything_else(path, first, rest, count):
    path.write_bytes(file_with(weights=[first] * count + [rest] * (140 - count)))
    assert is_refused_or_usable(path)
