"""The comments, titles and notes around sequences in plain text."""

import collections
import re

from fewbits.data.spelling import is_remark, looks_measured

_MOST_LINES, _SAMPLE_LINES = 5, 500
_SAMPLE_CHARACTERS = 50_000
_LONGEST_TITLE = 200
_COMMENTS = re.compile(r"\A(\s*#.*\n)+")


def strip_margins(text: str, *, titles: bool) -> tuple[str, int]:
    """The text without the lines above and below its data, and how many they were."""
    tail = max(len(text) - _SAMPLE_CHARACTERS, _SAMPLE_CHARACTERS)
    counts = collections.Counter((text[:_SAMPLE_CHARACTERS] + text[tail:]).split())

    def is_phrase(line: str, fewest_words: int) -> bool:
        if len(line) > _LONGEST_TITLE or len(words := line.split()) < fewest_words:
            return False
        # A line of data shares its words with other lines, or repeats its own.
        fresh = sum(counts[word] == 1 for word in words) > len(words) / 2
        return fresh and any(map(str.isalpha, line)) and not looks_measured(line.strip())

    body, skipped = text.strip(), 0
    # Comments that run to the last line are labels, such as "#home".
    if (comments := _COMMENTS.match(body)) and not body.startswith("#", comments.end()):
        body, skipped = body[comments.end() :].strip(), comments[0].count("\n")
    # Where the data have such lines too, as paths over many pages do, they are no sign of a title.
    middle = body[:_SAMPLE_CHARACTERS].split("\n", _SAMPLE_LINES)[_MOST_LINES:-_MOST_LINES]
    if any(is_phrase(line, 2) for line in middle):
        return body, skipped
    for _ in range(_MOST_LINES):
        first, _, below = body.partition("\n")
        if not (titles and len(below) > len(first) and is_phrase(first, 2)):
            break
        body, skipped = below.strip(), skipped + 1
    for _ in range(_MOST_LINES):
        above, _, last = body.rpartition("\n")
        if not (len(above) > len(last) and (is_remark(last.strip()) or is_phrase(last, 3))):
            break
        body, skipped = above.strip(), skipped + 1
    return body, skipped
