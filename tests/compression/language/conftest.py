import os

import pytest

import tiny_llama
from fewbits.compression.language.sources import DEFAULT_NAME, locate
from fewbits.compression.language.weights import load_weights


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def _own_cache(cache, monkeypatch):
    monkeypatch.setenv("FEWBITS_CACHE", str(cache))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The tiny model's folder."""
    return tiny_llama.save(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture
def weights(tiny):
    return load_weights(locate(str(tiny)))


@pytest.fixture
def real():
    """The default model's name. It is a download of 270 MB."""
    if os.environ.get("HF_HUB_OFFLINE"):
        pytest.skip("HF_HUB_OFFLINE is set")
    return DEFAULT_NAME
