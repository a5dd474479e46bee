from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Real video, ground truth and bags that are not ours to ship."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"no outside data at {folder}")
    return folder
