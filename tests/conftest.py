import os
from pathlib import Path

import pytest

import facsfast


@pytest.fixture(params=facsfast.supported_instruction_sets())
def instruction_set(request):
    """Runs a test once on every instruction set that this CPU has."""
    before = facsfast.get_instruction_set()
    facsfast.set_instruction_set(request.param)
    yield request.param
    facsfast.set_instruction_set(before)


@pytest.fixture(scope="session")
def data():
    """The folder of real faces. CI must have it; anyone else may go without."""
    folder = os.environ.get("FACSFAST_DATA")
    if not folder:
        stop = pytest.fail if os.environ.get("FACSFAST_REQUIRE_DATA") else pytest.skip
        stop("needs real faces: set FACSFAST_DATA (see docs/development.md)")
    return Path(folder)
