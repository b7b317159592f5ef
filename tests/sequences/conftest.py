import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def worked():
    """The synthetic sequences behind the reference values."""
    return json.loads((Path(__file__).parent / "worked_examples.json").read_text())
