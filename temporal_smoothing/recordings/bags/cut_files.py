"""What the readers of files that were cut off have in common."""

import bz2
from collections.abc import Callable
from io import BufferedReader, BytesIO, FileIO
from pathlib import Path
from typing import Any, BinaryIO

from lz4.frame import LZ4FrameDecompressor
from zstandard import ZstdDecompressor

# On damaged bytes, the libraries raise whatever their parsing or decompression runs into.
Damage = Exception

_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": LZ4FrameDecompressor,
    "zstd": lambda: ZstdDecompressor().decompressobj(),
}


class WrittenPart(BufferedReader):
    """A file without the zeros at its end, where a power loss left blocks unwritten."""

    def __init__(self, path: Path) -> None:
        super().__init__(FileIO(path))
        self._end = path.stat().st_size
        while self._end:
            start = self.seek(max(self._end - 2**16, 0))
            self._end = start + len(self.read().rstrip(b"\0"))
            if self._end > start:
                break
        self.seek(0)

    def read(self, size: int | None = -1) -> bytes:
        left = max(self._end - self.tell(), 0)
        return super().read(left if size is None or size < 0 else min(size, left))


def decompressed(compression: str, data: bytes) -> BinaryIO:
    """As much of a chunk as `data` holds, even if its end is missing."""
    return BytesIO(_DECOMPRESSORS[compression]().decompress(data) if compression else data)


def reason(error: Exception) -> str:
    """What went wrong, for a warning. Errors that are not the file's fault are raised again."""
    if isinstance(error, PermissionError | MemoryError):
        raise error
    return str(error).rstrip(".") or type(error).__name__
