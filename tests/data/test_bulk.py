"""Arrow's shortcuts read what the rules for each row and cell would."""

import warnings
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewbits import FewbitsError
from fewbits.data import bulk, cells, table_files

KINDS = [
    ["1", "0", "-7", "12", "", "NA", " 3 "],
    ["1.5", "-2e3", ".5", "7", "nan", "inf"],
    ["01", "1", "9007199254740993"],
    ["rest", "walk", '"a, b"', '"say ""so"""', "Zürich", ""],
    ["2024-01-31", "2024-02-01 10:30", "2024-02-01T10:30:07.25", ""],
    ["2024-02-01T10:30:00Z", "2024-02-01T10:30:00+02:00"],
]
ODD_LINES = ["", " ", ",,", "# note", "a,b,c", "1", "1,2,3,4", '"x,1,2', '1, "x,y"', '"x\ny",1,2']
ODD_LINES += ['1,2,"x\ny"', '1,"x\ny"', '"x\ny",1']

# The middle starts and stops near these lines.
PLACES = st.integers(0, 90) | st.sampled_from([24, 25, 26, 65, 66, 67])


def outcome(text):
    try:
        with warnings.catch_warnings(action="ignore"):
            table = table_files.parse_table(text.encode(), "t.txt")
            return table.reading, table.to_dict()
    except FewbitsError as error:
        return str(error)


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(KINDS), min_size=1, max_size=3),
    st.sampled_from([",", ",", ";", "\t", " "]),
    st.sampled_from(["\n", "\r\n"]),
    st.lists(
        st.tuples(
            st.integers(0, 90) | st.sampled_from([24, 25, 26, 65, 66, 67]),
            st.sampled_from(ODD_LINES),
        ),
        max_size=2,
    ),
    st.integers(0, 2**32),
)
def test_shortcuts_change_nothing(kinds, separator, ending, odd, seed):
    random = Random(seed)
    lines = [separator.join("abc"[: len(kinds)])]
    lines += [separator.join(map(random.choice, kinds)) for _ in range(90)]
    for place, line in odd:
        lines.insert(place, line.replace(",", separator))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bulk, "_FEWEST_BYTES", 1)
        quick = outcome(ending.join(lines))
        patch.setattr(table_files, "regular_middle", lambda *_: None)
        patch.setattr(cells, "plain_column", lambda *_: None)
        assert quick == outcome(ending.join(lines))


def test_a_long_file_keeps_its_title_and_footer_rules(monkeypatch):
    found = []
    monkeypatch.setattr(
        table_files, "regular_middle", lambda *a: found.append(bulk.regular_middle(*a)) or found[0]
    )
    rows = "".join(f"r{n};{n},5\n" for n in range(5000))
    _, table = outcome(f"Results\n\nname;size\n{rows}Total;1\n" + ";\n" * 99)
    assert len(found[0].columns[0]) > 4900
    assert table == {"name": [f"r{n}" for n in range(5000)], "size": [n + 0.5 for n in range(5000)]}


def test_a_header_alone_may_be_a_table():
    table = table_files.parse_table(b"arm,reward\n", "t.csv", header=True, allow_empty=True)
    assert table.to_dict() == {"arm": [], "reward": []} and table.text("arm") == []
