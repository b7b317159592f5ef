"""FASTA and FASTQ."""

import io
import re

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.data.labels import number, relabel
from fewbits.data.text_formats import SAMPLE_CHARACTERS, Found

# Spaces and position numbers, as in a sequence copied from a GenBank page.
_LAYOUT = str.maketrans("", "", " \t0123456789")
_WRAPS = range(50, 91)


def as_records(text: str) -> str | None:
    """The text if it is FASTA or FASTQ, or as FASTA if it is bare or numbered nucleotides."""
    letters = r"[A-Za-z\d>*.\- \t]*\r?"
    fasta, fastq = rf"([#;].*\n)*>.*(\n{letters}(\n|$)|$)", rf"@.*\n{letters}\n\+"
    sample = text[:SAMPLE_CHARACTERS]
    if re.match(rf"\s*({fasta}|{fastq})", sample):
        return text
    if re.match(r"(?i)\s*(ORIGIN\s+)?1( [acgtun]{10}){6} *\n *61 ", sample):
        return ">1\n" + text.strip().removeprefix("ORIGIN").removesuffix("//")
    words = sample.upper().split()
    # Words that repeat are labels, such as codons.
    if not {*"ACG"} < {*"".join(words)} <= {*"ACGTUN"} or len(set(words)) <= 0.9 * len(words):
        return None
    if text.upper().translate(str.maketrans("", "", "ACGTUN \t\n")):
        return None
    lines = [line for line in text.split("\n") if line.strip()]
    widths = {len(line.strip()) for line in lines[:-1]}
    wrapped = len(widths) == 1 and len(lines[-1].strip()) <= min(widths) and min(widths) in _WRAPS
    return "".join(f">{n}\n{each}\n" for n, each in enumerate([text] if wrapped else lines, 1))


def parse_records(text: str) -> Found:
    """Each record of a FASTA or FASTQ text, in upper case, with unknown residues as gaps."""
    import dnaio

    text = text.strip()
    kind = "FASTQ" if text.startswith("@") else "FASTA"
    if kind == "FASTA" and text.startswith(";"):
        text = re.sub(r"(?m)^;", "#", text)
    stream = io.BytesIO(text.encode("ascii", "replace") + b"\n")
    try:
        with dnaio.open(stream, fileformat=kind.lower()) as records:
            named = [(record.name, record.sequence.translate(_LAYOUT)) for record in records]
    except dnaio.FileFormatError as error:
        raise FewbitsError(f"the {kind} is malformed or cut short: {error}") from error
    numbered = number("".join(sequence for _, sequence in named).upper())
    counts = dict(zip(numbered.labels, np.bincount(numbered.codes).tolist(), strict=True))
    if ">" in counts:
        raise FewbitsError(
            f"a {kind} record starts in the middle of a line; put a line end before it"
        )
    bases, blanks = (sum(counts.get(letter, 0) for letter in group) for group in ("ACGTUN", "-."))
    nucleotides = bases >= 0.9 * (len(numbered.codes) - blanks) or set(counts) <= set("ACGTUNRY-.")
    unknown = "NRYSWKMBDHVX-.?" if nucleotides else "X-.?"
    numbered = relabel(numbered, [None if str(each) in unknown else each for each in counts])
    gaps = sorted(set(unknown) & set(counts))
    how = f"{kind} {'nucleotides' if nucleotides else 'proteins'}"
    how += f" ({', '.join(gaps)} as gaps)" if gaps else ""
    names = tuple((name.split() or [""])[0] for name, _ in named)
    return Found(numbered, [len(sequence) for _, sequence in named], how, names)
