"""Loading models through transformers."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from fewbits.core.errors import FewbitsError, require


def load(name: str, kind: str) -> tuple[Any, Any]:
    """The model and tokenizer in a hub repository or folder. `kind` is an Auto class's name.

    No code from the repository runs, and weights keep the type that they are stored in.
    """
    require("torch", "torch")
    transformers = require("transformers", "torch")
    try:
        with _hushed(transformers.logging):
            model, notes = getattr(transformers, kind).from_pretrained(
                name, dtype="auto", trust_remote_code=False, output_loading_info=True
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise FewbitsError(f"cannot load {name!r} with {kind}: {reason:.300}") from error
    if notes["missing_keys"]:
        raise FewbitsError(f"{name!r} has no weights for {min(notes['missing_keys'])}")
    return model.eval(), tokenizer


@contextlib.contextmanager
def _hushed(logging: Any) -> Iterator[None]:
    """Without transformers' notes, and with its progress bars on a terminal only."""
    with contextlib.ExitStack() as undo:
        undo.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if logging.is_progress_bar_enabled() and not sys.stderr.isatty():
            undo.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        yield
