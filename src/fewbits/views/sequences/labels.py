"""Spelling labels and contexts."""

import itertools
from collections.abc import Hashable, Sequence

_WIDTH = 24


def spell(label: Hashable) -> str:
    """A label, short and visible."""
    text = str(label).replace(" ", "␣") if str(label).isspace() else str(label)
    return text if len(text) <= _WIDTH else text[: _WIDTH - 1] + "…"


def spell_context(labels: Sequence[Hashable]) -> str:
    """A context, oldest label first."""
    texts = [spell(label) for label in labels]
    if all(len(text) == 1 for text in texts):
        return "".join(texts) or "(any)"
    runs = ((text, len(list(run))) for text, run in itertools.groupby(texts))
    return " → ".join(text if count == 1 else f"{text} ×{count}" for text, count in runs)
