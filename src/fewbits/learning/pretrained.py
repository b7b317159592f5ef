"""Loading models through transformers."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from fewbits.core.errors import FewbitsError, require


def check_name(name: str) -> None:
    """Raise unless `name` is a hub repository or a folder with a model's configuration."""
    with _loading(name) as transformers:
        transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def load(name: str, kind: str) -> tuple[Any, Any]:
    """The model and its tokenizer. `kind` is the name of an Auto class.

    No code from the repository runs, and weights keep the type that they are stored in.
    """
    with _loading(name) as transformers:
        model, notes = getattr(transformers, kind).from_pretrained(
            name, dtype="auto", trust_remote_code=False, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if notes["missing_keys"]:
        raise FewbitsError(f"{name!r} has no weights for {min(notes['missing_keys'])}")
    return model.eval(), tokenizer


@contextlib.contextmanager
def _loading(name: str) -> Iterator[Any]:
    """transformers, without its notes, with bars on a terminal only, and with one-line errors."""
    require("torch", "torch")
    transformers = require("transformers", "torch")
    logging = transformers.logging
    with contextlib.ExitStack() as undo:
        undo.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if logging.is_progress_bar_enabled() and not sys.stderr.isatty():
            undo.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        try:
            yield transformers
        except (OSError, ValueError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise FewbitsError(f"cannot load the model {name!r}: {reason:.300}") from error
