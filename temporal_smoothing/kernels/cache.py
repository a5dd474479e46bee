"""Compiled kernels on disk, valid only for the source that they were compiled from.

numba's own cache watches only the file that defines a kernel, so it misses a change to a helper
that the kernel inlines. It also raises on a damaged file and on a full disk.
"""

import ast
import hashlib
import os
import pickle
import uuid
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

_PACKAGE = Path(__file__).parents[1]


def enable_caching(compiled: Any) -> None:
    with suppress(RuntimeError):  # with no writable folder, compile at each start
        kernel_cache = caching.FunctionCache(compiled.py_func)
        source = source_digest(Path(compiled.py_func.__code__.co_filename))
        name = kernel_cache._impl.filename_base
        kernel_cache._cache_file = _CacheFiles(Path(kernel_cache.cache_path), name, source)
        compiled._cache = kernel_cache


@cache
def source_digest(file: Path) -> str:
    """Changes with numba, with the file, and with any file of ours that it imports."""
    files, unread = set(), {file}
    while unread:
        files |= unread
        unread = {imported for each in unread for imported in _imported_files(each)} - files
    return _digest(numba.__version__.encode(), *(each.read_bytes() for each in sorted(files)))


class _CacheFiles:
    """One file for each signature of a kernel. With no index, processes cannot mix them up."""

    def __init__(self, folder: Path, kernel: str, source: str) -> None:
        self._folder, self._kernel, self._source = folder, kernel, source

    def load(self, key: Any) -> Any:
        try:
            return pickle.loads(zlib.decompress(self._path(key).read_bytes()))
        except (OSError, zlib.error):  # zlib's checksum finds what a power cut has damaged
            return None

    def save(self, key: Any, compiled: Any) -> None:
        unfinished = self._path(key).with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):  # a full disk only costs compiling again at the next start
            self._remove_outdated()
            unfinished.write_bytes(zlib.compress(serialize.dumps(compiled), 1))
            unfinished.replace(self._path(key))
        with suppress(OSError):
            unfinished.unlink()

    def _path(self, key: Any) -> Path:
        signature = _digest(repr((key, os.environ.get("NUMBA_BOUNDSCHECK"))).encode())
        return self._folder / f"{self._kernel}.{self._source}.{signature}.nbc"

    def _remove_outdated(self) -> None:
        function = self._kernel.partition("-")[0]  # its line number follows, and may have changed
        for file in self._folder.glob(f"{function}-*"):
            if self._source not in file.name:
                file.unlink()


@cache
def _imported_files(file: Path) -> list[Path]:
    modules = _imported_names(ast.parse(file.read_bytes()))
    paths = [_PACKAGE.parent.joinpath(*module.split(".")) for module in modules]
    candidates = [each for path in paths for each in (path / "__init__.py", Path(f"{path}.py"))]
    return [each for each in candidates if _PACKAGE in each.parents and each.is_file()]


def _imported_names(module: ast.Module) -> Iterator[str]:
    """Of the imports at the top level, which are all that a kernel can use."""
    for statement in module.body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            yield f"{statement.module}"
            yield from (f"{statement.module}.{alias.name}" for alias in statement.names)


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
