"""The page of `analyze`."""

from fewbits.core.text import counted
from fewbits.sequences.analysis import Analysis
from fewbits.sequences.best_tree import Context
from fewbits.sequences.reconstruction import MAX_LABELS
from fewbits.views.pages import Block, Grid, Page, describe
from fewbits.views.sequences.labels import spell, spell_context
from fewbits.views.sequences.machines import machine_chart, measures
from fewbits.views.sequences.markov import order_chart
from fewbits.views.sequences.proofs import proof_table
from fewbits.views.sequences.rate import spell_rate
from fewbits.views.sequences.trees import surprise_chart, tree_chart

_CONTEXTS_LISTED = 6


@describe.register
def _page(found: Analysis) -> Page:
    blocks: list[Block] = [f"{found.data.summary}.", _codes(found)]
    if found.proofs:
        blocks.append(proof_table(found.proofs))
    if found.contexts:
        header = ("after", "comes", "times", "bits saved")
        listed = [
            (spell_context(each.labels), _next(each), f"{each.times:,}", f"{each.saved_bits:,.1f}")
            for each in found.contexts[:_CONTEXTS_LISTED]
        ]
        blocks.append(Grid("Contexts that matter", header, listed, text_columns=2))
    blocks += [*_measures(found), order_chart(found.orders)]
    if found.contexts:
        captions = {c.labels: f"{spell_context(c.labels)}:  {_next(c)}" for c in found.contexts}
        blocks.append(tree_chart(captions, found._leaves))
    blocks.append(surprise_chart(found.surprise))
    if found.machine and not found.machine.caveat:
        blocks.append(machine_chart(found.machine))
    return Page("The shortest description", blocks, found.conclusion)


def _codes(found: Analysis) -> Grid:
    rows = [
        (
            code.name,
            f"{code.bits:,.1f}",
            f"{code.bits / found.symbols:.4f}",
            f"{code.model_bits:,.1f}",
            f"{code.data_bits:,.1f}",
        )
        for code in found.codes
    ]
    return Grid("", ("code", "bits", "a symbol", "model", "data"), rows)


def _next(context: Context) -> str:
    shares = context.likeliest.items()
    common = [(label, share) for label, share in shares if share >= 0.02] or shares
    return ", ".join(f"{spell(label)} ({share:.0%})" for label, share in common)


def _measures(found: Analysis) -> list[str]:
    control, machine = found.control, found.machine
    part = f" of the first {control.symbols:,} symbols" if control.symbols < found.symbols else ""
    shuffles = counted(len(control.shuffled_bits), "shuffle")
    side = "shorter" if control.gain >= 0 else "longer"
    p_value = f"p = {control.p_value:.2g}"
    if control.bits < control.shuffled_bits.min():
        p_value += ", the least that they can give"
    if machine:
        states = f"not supported; {machine.caveat}" if machine.caveat else measures(machine)
    else:
        states = "not sought, as " + (
            "the sequences differ" if found.per_sequence else f"there are over {MAX_LABELS} labels"
        )
    return [
        f"Order: {found.order}, of 0 to {len(found.orders.bits_by_order) - 1} tried"
        + (", with one model a sequence." if found.per_sequence else "."),
        f"Entropy rate: {spell_rate(found.entropy_rate)}.",
        f"Control: {abs(control.gain):.1%} {side} than {shuffles}{part}; {p_value}.",
        f"Causal states: {states}.",
    ]
