"""Random data for property tests."""

from hypothesis import strategies as st


def gappy(size=3, longest=25):
    """One to three sequences of small integers and gaps, with at least one symbol."""
    label = st.sampled_from([*range(size), *range(size), None])
    sequences = st.lists(st.lists(label, max_size=longest), min_size=1, max_size=3)
    return sequences.filter(lambda x: any(label is not None for each in x for label in each))
