"""The CVD study's own tests, which treat overlapping splits as independent."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from auditgen.analysis.cells import Layout
from auditgen.analysis.changes import ByCell
from auditgen.analysis.estimates import Rows, gap, inverse
from auditgen.catalog import METRICS
from auditgen.results import TTest
from auditgen.stats.testing import adjust, one_sample_t


def t_tests(rows: Rows, layout: Layout, own: ByCell, baseline: ByCell | None) -> Iterator[TTest]:
    """A baseline against parity, or a mitigated arm against its baseline; in both directions."""
    for partition in layout.without_intersections.partitions:
        reference = partition.reference
        if reference is None or rows.arm.target not in ("", partition.name):
            continue
        for cell in (cell for cell in partition.cells if cell.named and cell is not reference):
            for metric in ("eod", "di"):
                arms = [own] if baseline is None else [own, baseline]
                series = [
                    gap(metric, arm[cell.index], arm[reference.index]).by_split for arm in arms
                ]
                by_split = np.array([values for values in series if values is not None])
                if len(by_split) < len(arms) or rows.shield.hides(
                    metric, cell.index, reference.index
                ):
                    continue
                flipped = inverse(by_split) if METRICS[metric].ratio else -by_split
                for privileged_first, values in ((False, by_split), (True, flipped)):
                    values = values[0] if baseline is None else values[0] - values[1]
                    values = values[~np.isnan(values)]
                    if test := one_sample_t(
                        values, METRICS[metric].parity if baseline is None else 0
                    ):
                        yield TTest(
                            **rows.arm._asdict(),
                            attribute=cell.attribute,
                            group=cell.group,
                            metric=metric,
                            paired=baseline is not None,
                            privileged_first=privileged_first,
                            mean=values.mean(),
                            t=test[0],
                            p_value=test[1],
                        )


def adjust_t_tests(tests: list[TTest]) -> None:
    families = defaultdict(list)
    for test in tests:
        families[test.outcome, test.paired, test.privileged_first].append(test)
    for family in families.values():
        for test, p in zip(family, adjust([t.p_value for t in family], "bonferroni"), strict=True):
            test.p_adjusted = p
