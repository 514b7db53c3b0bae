"""Paired changes: a mitigated arm against its baseline, or one model against another."""

import math
from collections.abc import Iterator

from auditgen.analysis.cells import Layout
from auditgen.analysis.estimates import Rows, gap
from auditgen.analysis.measuring import Measured
from auditgen.results import Effect, Estimate
from auditgen.stats.gaps import contrast, ratio_contrast
from auditgen.stats.sample import Figure

ByCell = dict[int, Measured]


def changes(rows: Rows, layout: Layout, after: ByCell, before: ByCell) -> Iterator[Estimate]:
    for partition in layout.without_intersections.partitions:
        reference = partition.reference
        for cell in partition.cells:
            new, old = after[cell.index], before[cell.index]
            for name in ("auroc", "balanced_accuracy"):
                if name in new.figures and name in old.figures:
                    figure = contrast((1, new.figures[name]), (-1, old.figures[name]))
                    yield rows.estimate(f"{name}_change", cell, figure, new.sizes[name])
            if reference is None or cell is reference:
                continue
            new_reference, old_reference = after[reference.index], before[reference.index]
            signed = (1, new), (-1, new_reference), (-1, old), (1, old_reference)
            for name, rate, combine in (
                ("eod", "opportunity", contrast),
                ("di", "favorable_rate", ratio_contrast),
            ):
                if rate not in new.figures:
                    continue
                figure = combine(*((sign, measured.figures[rate]) for sign, measured in signed))
                row = rows.estimate(f"{name}_change", cell, figure, new.sizes[rate], reference)
                if row.value is not None:
                    pair = gap(name, old, old_reference), gap(name, new, new_reference)
                    row.effect = _effect(*pair, figure, is_ratio=name == "di")
                yield row


def _effect(before: Figure, after: Figure, change: Figure, is_ratio: bool) -> Effect:
    assert before.value is not None and after.value is not None
    if change.p_value is None or change.p_value >= 0.05:
        return "unclear"
    old, new = (math.log(v) if is_ratio else v for v in (before.value, after.value))
    parity = float(is_ratio)
    past_parity = after.low is not None and not after.low <= parity <= (after.high or 0.0)
    if old * new < 0 and (past_parity or abs(new) > abs(old)):
        return "overshot"
    return "shrank" if abs(new) < abs(old) else "grew"
