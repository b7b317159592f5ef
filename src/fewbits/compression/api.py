"""Compressing and decompressing in memory."""

import io
from concurrent.futures import Executor

from fewbits.compression import models
from fewbits.compression.blocks import Runner
from fewbits.compression.content import Data, as_bytes
from fewbits.compression.model import Model
from fewbits.compression.reader import ArchiveInfo, extract, inspect
from fewbits.compression.writer import Writer
from fewbits.core.types import Progress


def compress(
    data: Data,
    model: str | Model = "mix",
    *,
    given: Data | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> bytes:
    """An archive of `data`, the same to the bit on any machine. A string is taken as UTF-8.

    `model` is "mix", "online", "lm", "lm-best", "lm:NAME" or "lm-best:NAME". The model reads
    `given` first, which shortens data like it; decompressing then needs the same `given`.
    """
    content, archive = as_bytes(data), io.BytesIO()
    runner = Runner(given, executor, progress, len(content))
    writer = Writer(archive.write, models.load(model), runner)
    writer.write(content)
    writer.finish()
    return archive.getvalue()


def decompress(
    blob: bytes | bytearray | memoryview,
    *,
    given: Data | None = None,
    model: str | None = None,
    max_size: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> bytes:
    """The content of an archive, or of several that were concatenated.

    `model` allows a language model other than the default to be loaded. Content of more than
    `max_size` bytes is refused.
    """
    archive, content = as_bytes(blob, "blob"), io.BytesIO()
    extract(io.BytesIO(archive), content.write, Runner(given, executor, progress), model, max_size)
    return content.getvalue()


def archive_info(blob: bytes | bytearray | memoryview) -> ArchiveInfo:
    """An archive's models and sizes. Its checksums are checked, but nothing is decoded.

    Gives `.models`, `.original_size`, `.compressed_size` and `.payload_size` (without the framing)
    in bytes, `.blocks` by codec, `.needs_given`, and `.needs_models`: the name, revision and
    fingerprint of each language model that decoding would load.
    """
    return inspect(io.BytesIO(as_bytes(blob, "blob")))
