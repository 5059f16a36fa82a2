"""Where the tests find the build, and the dumps of real machines that live outside the project."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
MACHINES = Path(os.environ.get("IDLEBENCH_MACHINES") or ROOT.parent / "shared/machines").resolve()
FORMAT_1_LOG = ROOT / "tests" / "logs" / "format-1.log"


def real_machines(kind):
    """One parameter for each dumped machine of a kind, or one skip if the dumps are absent."""
    folders = sorted((MACHINES / kind).glob("*/"))
    skip = pytest.mark.skip(reason=f"needs {kind}/ in ../shared/machines or IDLEBENCH_MACHINES")
    return [pytest.param(folder, id=folder.name) for folder in folders] or [
        pytest.param(None, id="absent", marks=skip)
    ]
