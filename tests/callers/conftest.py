import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def fleet(tmp_path):
    """A copy of the example fleet."""
    return shutil.copytree(REPOSITORY / "examples/fleet", tmp_path / "fleet")
