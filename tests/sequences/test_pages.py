import pytest

import fewbits

CYCLE = "ab" * 50


@pytest.mark.parametrize(
    ("fit", "shown"),
    [
        (lambda: fewbits.entropy_rate(CYCLE, unit="nats"), "0.0000 nats a symbol (95%: 0.0000"),
        (lambda: fewbits.nsb_entropy("aaa"), "0.0000 bits, with a standard deviation of 0.0000"),
        (lambda: fewbits.markov_code("ab", 0), "3.0 bits: 1.0 for the model and 2.0 for the data"),
        (lambda: fewbits.holdout_code("ab", 0), "3.0 bits in all"),
        (lambda: fewbits.prove(fewbits.markov_code(CYCLE), CYCLE), ">yes<"),
        (lambda: fewbits.huffman_code([1] * 1000), "The shortest 256 of 1,000"),
    ],
)
def test_a_notebook_shows_the_figures_in_words(fit, shown):
    assert shown in fit()._repr_html_()
