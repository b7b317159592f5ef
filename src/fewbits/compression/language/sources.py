"""Finds a model's files, in a folder or on the Hugging Face hub. Only data files are ever read."""

import contextlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from fewbits.compression.language.config import Config, parse_config
from fewbits.core.errors import FewbitsError, require

DEFAULT_NAME = "HuggingFaceTB/SmolLM2-135M"
DEFAULT_REVISION = "93efa2f097d58c2a74874c7e644dbc9b0cee75a2"


class Source(NamedTuple):
    """A model on disk. A folder has no revision, and its name leaves out the path to it."""

    name: str
    revision: str
    config: Config
    tokenizer: Path
    weights: tuple[Path, ...]

    @property
    def place(self) -> str:
        """The hub name or the whole path, by which another process finds the model."""
        return self.name if self.revision else str(self.tokenizer.parent.absolute())


def locate(name: str, revision: str = "") -> Source:
    """The model in the folder `name`, or else the hub's, downloaded unless it is here already."""
    folder = Path(name).expanduser()
    local = name != DEFAULT_NAME and folder.is_dir()
    if not local and (folder.is_absolute() or name.startswith(".")):
        raise FewbitsError(f"there is no model folder {name}")
    revision = "" if local else DEFAULT_REVISION if name == DEFAULT_NAME else revision

    def find(file: str) -> Path:
        path = folder / file if local else _download(name, revision, file)
        if not path.is_file():
            raise _MissingError(f"the model {name} has no {file}")
        return path

    # A model that cannot run is refused before its weights are fetched.
    config_file = find("config.json")
    config = parse_config(read_json(config_file))
    if not local:
        revision = config_file.parent.name
    try:
        weights = [find("model.safetensors")]
    except _MissingError as error:
        try:
            shards = read_json(find("model.safetensors.index.json"))["weight_map"].values()
        except _MissingError:
            raise error from None
        weights = [find(shard) for shard in sorted(set(shards))]
    shown = folder.resolve().name if local else name
    return Source(shown, revision, config, find("tokenizer.json"), tuple(weights))


def read_json(path: Path) -> dict[str, Any]:
    """The object in a JSON file."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise FewbitsError(f"{path} is not a JSON object: {error}") from error


class _MissingError(FewbitsError):
    pass


def _download(name: str, revision: str, file: str) -> Path:
    hub = require("huggingface_hub", "lm")
    try:
        with contextlib.suppress(FileNotFoundError):
            return Path(
                hub.hf_hub_download(name, file, revision=revision or None, local_files_only=True)
            )
        return Path(hub.hf_hub_download(name, file, revision=revision or None))
    except Exception as error:  # The hub's errors share no base, and change with its version.
        cause = str(error).strip().partition("\n")[0]
        raise _MissingError(
            f"{name} is not a folder, and its {file} cannot be fetched from the hub: {cause}"
        ) from error
