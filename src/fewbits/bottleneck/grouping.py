"""One column of a table grouped by what it says about another, beside the whole curve."""

from concurrent.futures import Executor

from fewbits.bottleneck.clusters import Clusters, bottleneck_clusters
from fewbits.bottleneck.curve import CurveTooLargeError, bottleneck_curve
from fewbits.bottleneck.joint import as_joint
from fewbits.bottleneck.plane import Curve
from fewbits.core.errors import FewbitsError, warn
from fewbits.core.result import frozen
from fewbits.core.types import Progress, Rng
from fewbits.data.tables import Table


@frozen
class Grouping(Clusters):
    """The clusters of the column `input`, and its `curve` unless the table is too large for one."""

    input: str
    target: str
    curve: Curve | None


def group_column(
    table: Table,
    input_name: str,
    target_name: str,
    *,
    k: int | None,
    bins: int | None,
    rng: Rng,
    executor: Executor | None,
    progress: Progress | None,
) -> Grouping:
    """Cluster one column against another, and solve their curve."""
    names = table.find(input_name), table.find(target_name)
    if names[0] == names[1]:
        raise FewbitsError(f"the input and the target are both {names[0]!r}; name two columns")
    joint = as_joint(None, table[names[0]], table[names[1]], bins)
    clusters = bottleneck_clusters(joint, k, rng=rng, executor=executor, progress=progress)
    try:
        curve = bottleneck_curve(joint, progress=progress)
    except CurveTooLargeError as error:
        warn(f"the frontier is left out: {error}")
        curve = None
    return Grouping(**vars(clusters), input=names[0], target=names[1], curve=curve)
