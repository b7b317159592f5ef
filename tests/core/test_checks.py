import math
from fractions import Fraction

import numpy as np
import pytest

from fewbits import FewbitsError
from fewbits.core.errors import one_of, real_number
from fewbits.core.randomness import draw_seed, generator


@pytest.mark.parametrize("value", [1, 1.0, True, np.True_, np.float32(1), np.array(1), Fraction(1)])
def test_numbers_of_any_type_are_taken(value):
    assert repr(real_number("share", value, 0, 1)) == "1.0"


@pytest.mark.parametrize("value", ["1", None, [1], 1j, math.nan, math.inf, -0.1, np.ones(1)])
def test_anything_else_is_refused(value):
    with pytest.raises(FewbitsError, match="share must be a finite number of at least 0"):
        real_number("share", value, 0)


def test_open_ends_are_refused():
    with pytest.raises(FewbitsError, match="strictly between 0 and 1, not 1"):
        real_number("share", 1, 0, 1, ends=False)


def test_an_unhashable_choice_is_refused():
    with pytest.raises(FewbitsError, match="unit must be one of bits"):
        one_of("unit", ["bits"], {"bits": 1})


@pytest.mark.parametrize("rng", [-1, 0.5, "seed"])
def test_a_bad_rng_is_named(rng):
    with pytest.raises(FewbitsError, match="rng must be"):
        generator(rng)


def test_a_seed_and_its_generator_agree():
    assert draw_seed(7) == draw_seed(np.random.default_rng(7)) != draw_seed(8)
