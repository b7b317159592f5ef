import pytest
from matplotlib.figure import Figure

import fewbits
from fewbits import sources
from fewbits.core.result import Result, frozen


@pytest.mark.parametrize(
    "fit",
    [
        lambda x: fewbits.select_order(x, heldout=x[:200]),
        fewbits.context_tree,
        lambda x: fewbits.context_tree("a" * 30),
        fewbits.epsilon_machine,
        fewbits.entropy_curve,
        lambda x: fewbits.compression_gain(x, shuffles=9),
        lambda x: fewbits.transfer_test(x, x[::-1], surrogates=9),
        lambda x: fewbits.complexity_plane([x, "ab" * 99]),
    ],
)
def test_results_plot_and_display(fit):
    result = fit(sources.even(2000, rng=0))
    assert fewbits.plot(result, Figure().subplots()).has_data()
    assert "<img" in result._repr_html_()
    assert len(repr(result)) < 700


def test_a_result_without_a_page_shows_its_fields():
    @frozen
    class Tally(Result):
        third_share: float

    shown = Tally(1 / 3)._repr_html_()
    assert "third_share" in shown and "0.333333<" in shown


def test_a_result_without_a_chart_displays_but_does_not_plot():
    code = fewbits.two_part_code("abba")
    assert "11.6 bits" in code._repr_html_()
    with pytest.raises(fewbits.FewbitsError, match="no chart"):
        fewbits.plot(code)
