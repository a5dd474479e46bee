import pytest

from temporal_smoothing import InputError
from temporal_smoothing.recordings.safe_output import safe_output


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(file.relative_to(folder)): file.read_text() for file in files}


def write(out, text, *, folder, then=None, **options):
    with safe_output(out, folder=folder, **options) as path:
        if folder:
            (path / "labels").mkdir()
        (path / "labels" / text if folder else path).write_text(text)
        if then:
            then()


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("folder", [False, True])
class TestFilesAndFolders:
    def test_it_appears_only_when_whole(self, tmp_path, folder):
        out, seen = tmp_path / "new" / "out", []
        write(out, "new", folder=folder, then=lambda: seen.append(out.exists()))
        assert seen == [False]
        assert list(out.parent.iterdir()) == [out]

    def test_it_is_replaced_only_when_asked_and_whole(self, tmp_path, folder):
        write(tmp_path / "out", "old", folder=folder)
        with pytest.raises(InputError, match="--overwrite"):
            write(tmp_path / "out", "new", folder=folder)
        with pytest.raises(KeyboardInterrupt):
            write(tmp_path / "out", "new", folder=folder, overwrite=True, then=interrupt)
        assert list(contents(tmp_path).values()) == ["old"]
        write(tmp_path / "out", "new", folder=folder, overwrite=True)
        assert list(contents(tmp_path).values()) == ["new"]

    def test_a_run_that_finished_meanwhile_is_kept(self, tmp_path, folder):
        out = tmp_path / "out"
        with pytest.raises(InputError, match="already exists"):
            write(out, "slow", folder=folder, then=lambda: write(out, "quick", folder=folder))
        assert list(contents(tmp_path).values()) == ["quick"]

    def test_one_kind_never_replaces_the_other(self, tmp_path, folder):
        write(tmp_path / "out", "old", folder=folder)
        with pytest.raises(InputError, match="exists and is no"):
            write(tmp_path / "out", "new", folder=not folder, overwrite=True)


def test_a_folders_other_files_stay(tmp_path):
    write(tmp_path, "old", folder=True)
    (tmp_path / "notes").write_text("mine")
    write(tmp_path, "new", folder=True, overwrite=True)
    assert contents(tmp_path) == {"labels/new": "new", "notes": "mine"}


@pytest.mark.parametrize(
    ("out", "source"),
    [
        ("data/bag/0.mcap", "data/bag/0.mcap"),
        ("link.mcap", "data/bag/0.mcap"),
        ("data/bag/0.mcap", "data/bag"),
        ("data/bag", "data/bag"),
        ("data", "data/bag"),
    ],
)
def test_an_input_is_never_replaced(tmp_path, out, source):
    (tmp_path / "data/bag").mkdir(parents=True)
    (tmp_path / "data/bag/0.mcap").write_text("recorded")
    (tmp_path / "link.mcap").symlink_to("data/bag/0.mcap")
    out = tmp_path / out
    with pytest.raises(InputError, match="could replace the input"):
        write(out, "new", folder=out.is_dir(), overwrite=True, inputs=[tmp_path / source])
