"""Small helpers for messages."""


def printable(text: object) -> str:
    """`text` with control characters spelled out, so that a label cannot drive a terminal."""
    if str(text).isprintable():
        return str(text)
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
