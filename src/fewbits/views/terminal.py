"""Pages as terminal text."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fewbits.core.text import printable
from fewbits.views.pages import Grid, Heading, Page

# A pipe has no width, and its reader wants whole lines.
_PIPE_WIDTH = 10_000


def show(page: Page) -> None:
    """Print a page's paragraphs, tables and conclusion."""
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    console.print(Text(printable(page.title), style="bold"))
    after_table = False
    for block in page.blocks:
        if isinstance(block, str):
            console.print(Text("\n" * after_table + printable(block)))
            after_table = False
        elif isinstance(block, Heading):
            console.print(Text("\n" + printable(block.title), style="bold underline"))
            after_table = False
        elif isinstance(block, Grid):
            console.print()
            if block.title:
                console.print(Text(printable(block.title), style="bold"))
            console.print(_table(block))
            after_table = True
    if page.conclusion:
        console.print(Text("\n" + printable(page.conclusion), style="bold"))


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(grid.header):
        table.add_column(
            Text(printable(name)),
            justify="left" if index < grid.text_columns else "right",
            overflow="fold",
        )
    for row in grid.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
