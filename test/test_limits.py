"""Input past a limit is refused before it can take memory or time, and input at the limit works."""

import resource
import subprocess
import sys
import zlib
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pictures import picture

from temporal_smoothing import InputError, Smoother
from temporal_smoothing.limits import MAX_CLASSES, MAX_HISTORY_BYTES, MAX_HISTORY_FRAMES, MAX_SIDE
from temporal_smoothing.messages.compressed import decompressed
from temporal_smoothing.stream.arrivals import Arrival
from temporal_smoothing.stream.pairing import Pairing

SPARE_BYTES, SPARE_SECONDS = 2 * MAX_HISTORY_BYTES, 60
IMAGE = picture(48, 64)


def zeros(*shape, dtype=np.float32):
    """Of any size, in no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def black_png(side):
    def chunk(body):
        return (len(body) - 4).to_bytes(4, "big") + body + zlib.crc32(body).to_bytes(4, "big")

    packer = zlib.compressobj(1)
    rows = b"".join(map(packer.compress, repeat(bytes(1 + side // 8), side))) + packer.flush()
    header = b"IHDR" + 2 * side.to_bytes(4, "big") + bytes([1, 0, 0, 0, 0])  # 1 bit a pixel
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, b"IDAT" + rows, b"IEND")))


def cap():
    """At a little more than this process has used so far."""
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    seconds = round(sum(resource.getrusage(resource.RUSAGE_SELF)[:2]))
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds + SPARE_SECONDS,) * 2)
    with pytest.raises(MemoryError):
        bytes(2 * SPARE_BYTES)


def offer_oversized_input():
    every_id = np.arange(480 * 640).reshape(480, 640) * 997 % MAX_CLASSES
    for method, image, scores in (
        ("adaptive", zeros(40_000, 40_000, 3, dtype=np.uint8), None),
        ("adaptive", zeros(MAX_SIDE, MAX_SIDE, 3, dtype=np.uint8), None),
        ("adaptive", zeros(1, MAX_SIDE + 1, dtype=np.uint8), None),
        ("adaptive", IMAGE, zeros(30_000, 40_000, dtype=np.uint8)),
        ("adaptive", IMAGE, zeros(48, 64, MAX_CLASSES + 1)),
        ("adaptive", IMAGE, zeros(3000, 4000, 45)),
        ("adaptive", IMAGE, every_id),
        ("paper", zeros(1080, 1920, dtype=np.uint8), zeros(9, 16, 300)),
    ):
        with pytest.raises(InputError, match="past the limit"):
            Smoother(method=method, threads=1).update(image, scores)
    with pytest.raises(InputError, match=f"up to {MAX_CLASSES}"):
        Smoother(classes=10**10)
    for side in (MAX_SIDE, 30_000):
        with pytest.raises(InputError, match="past the limit"):
            decompressed(SimpleNamespace(data=black_png(side), format="png"))


def flood_pairing():
    pairing = Pairing(max_age=3600)
    for index in range(1, 200):
        pairing.add_image(Arrival(index, bytes(2**23), 2**23))
    assert pairing.image_tally.counts()["waiting"] == MAX_HISTORY_BYTES // 2**23


def flood_history():
    for method, shape, frames in (
        ("adaptive", (48, 64), MAX_HISTORY_FRAMES + 1),
        ("paper", (1080, 1920), 100),
    ):
        smoother = Smoother(method=method, threads=1, max_age=3600)
        for index in range(frames):
            smoother.update(zeros(*shape, 3, dtype=np.uint8), stamp=1 + index)
        with pytest.raises(InputError, match="limit on history"):
            smoother.correct(zeros(*shape, 1), stamp=1)


def under_a_cap():
    for method in ("adaptive", "paper"):
        Smoother(method=method, threads=1).warm_up()
    assert decompressed(SimpleNamespace(data=black_png(64), format="png"))[0].shape == (64, 64)
    cap()
    offer_oversized_input()
    flood_pairing()
    flood_history()


def test_input_past_each_limit_is_refused_under_a_cap_on_memory_and_time():
    folders = [str(Path(__file__).parent), *sys.path]
    code = f"import sys; sys.path[:0] = {folders}; import test_limits; test_limits.under_a_cap()"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("method", ["adaptive", "paper"])
@pytest.mark.parametrize(
    ("shape", "classes"), [((24, 32), MAX_CLASSES), ((40, MAX_SIDE), 3), ((MAX_SIDE, 40), 3)]
)
def test_input_at_the_limits_works(method, shape, classes):
    smoother, image = Smoother(method=method), picture(*shape)
    scores = np.zeros((shape[0] // 8, shape[1] // 8, classes), np.float32)
    scores[..., -1] = 1
    for given in (scores, scores, None):
        result = smoother.update(image, given)
        assert (result.labels == classes - 1).all()
        assert result.confidence.min() > 0
