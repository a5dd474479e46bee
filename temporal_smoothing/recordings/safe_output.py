"""Output that appears only once it is complete, and overwrites nothing unless asked to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from temporal_smoothing.errors import InputError

_UNFINISHED = "unfinished-"


@contextmanager
def safe_output(
    out: Path, *, folder: bool, overwrite: bool = False, inputs: Sequence[Path] = ()
) -> Iterator[Path]:
    """Yield a file's path or an empty folder to write, which becomes `out` if no error follows.

    Overwriting a folder replaces the entries that were written, and leaves its others alone.
    """
    _check(out, folder, overwrite, inputs)
    target = out.resolve()
    # Staying on the target's file system makes the last step a rename.
    beside = target if target.is_dir() else target.parent
    beside.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=_UNFINISHED, dir=beside) as scratch:
        staged = Path(scratch, f"new{target.suffix}" if folder else target.name)
        if folder:
            staged.mkdir()
        try:
            yield staged
        except OSError as error:
            # Name the output that the user asked for, and not the temporary one.
            if error.errno and str(error.filename or scratch).startswith(scratch):
                raise OSError(error.errno, error.strerror, str(out)) from error
            raise
        _check(out, folder, overwrite, inputs)  # another run may have finished meanwhile
        if not target.is_dir():
            staged.replace(target)
            return
        for entry in list(staged.iterdir()):
            if (earlier := target / entry.name).exists():
                earlier.rename(Path(scratch, f"old-{entry.name}"))
            entry.rename(earlier)


def _check(out: Path, folder: bool, overwrite: bool, inputs: Sequence[Path]) -> None:
    if not out.exists():
        return
    for source in inputs:
        if source.exists() and _overlaps(out, source):
            raise InputError(f"Writing {out} could replace the input {source}: write elsewhere.")
    if not (out.is_dir() if folder else out.is_file()):
        raise InputError(
            f"{out} exists and is no {'folder' if folder else 'file'}: write elsewhere."
        )
    taken = not folder or any(not entry.name.startswith(_UNFINISHED) for entry in out.iterdir())
    if taken and not overwrite:
        raise InputError(f"{out} already exists: write elsewhere, or give --overwrite.")


def _overlaps(out: Path, source: Path) -> bool:
    """Whether `out` is the source, a folder above it, or a file inside it."""
    link = source.parent.resolve() / source.name  # a link to the input must survive too
    places = (source, *source.resolve().parents, *(link.parents if link.is_symlink() else ()))
    holds_source = any(map(out.samefile, places))
    return holds_source or (out.is_file() and source.samefile(out.resolve().parent))
