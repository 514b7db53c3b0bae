"""Chooses which further cells of a table to hide, so that subtraction gives no small count."""

from collections.abc import Sequence

import numpy as np

from auditgen.analysis.cells import Relation


def is_small(people: np.ndarray, min_cell: int) -> np.ndarray:
    return (people > 0) & (people < min_cell)


def protect(
    hidden: np.ndarray,
    counts: Sequence[np.ndarray],
    relations: Sequence[Relation],
    min_cell: int,
    cost: np.ndarray,
) -> np.ndarray:
    """The `hidden` cells, those with a small count, and enough others to cover for them.

    Afterwards no combination of the totals gives a hidden cell, and the hidden cells under one
    total do not add up to a small count. Cheap cells go first. A cell of cost 0 is known to be
    empty, so it covers for nothing.
    """
    table = np.array(counts)
    hidden = hidden | is_small(table, min_cell).any(0)
    if not hidden.any():
        return hidden
    unknown = hidden & (cost > 0)
    groups = [np.array([*parts, total]) for total, parts in relations]
    groups = [members[cost[members] > 0] for members in groups if cost[members[-1]] > 0]
    touching: dict[int, list[int]] = {}
    for index, members in enumerate(groups):
        for cell in members:
            touching.setdefault(cell, []).append(index)

    def leaks(members: np.ndarray) -> bool:
        covered = members[unknown[members]]
        small_sum = is_small(table[:, covered].sum(1), min_cell).any()
        return len(covered) == 1 or bool(small_sum and not unknown[members[-1]])

    def cover(members: np.ndarray) -> bool:
        """Hides the part that opens the fewest new leaks, or else the total."""
        parts = members[:-1][~unknown[members[:-1]]]
        if not len(parts):
            was_shown, unknown[members[-1]] = not unknown[members[-1]], True
            return was_shown
        opened = [sum(not unknown[groups[i]].any() for i in touching[cell]) for cell in parts]
        unknown[parts[np.lexsort([cost[parts], opened])[0]]] = True
        return True

    while True:
        changed = False
        for members in groups:
            while leaks(members) and cover(members):
                changed = True
        if changed:
            continue
        solved = _solvable(unknown, groups)
        if not any(cover(groups[index]) for cell in solved for index in touching[cell]):
            return hidden | unknown


def _solvable(unknown: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """The hidden cells that some combination of the totals pins down."""
    cells = np.flatnonzero(unknown)
    involved = [members for members in groups if unknown[members].any()]
    if not involved:
        return cells[:0]
    equations = np.zeros((len(involved), len(unknown)))
    for row, members in zip(equations, involved, strict=True):
        row[members[:-1]], row[members[-1]] = 1, -1
    _, strengths, directions = np.linalg.svd(equations[:, cells], full_matrices=False)
    return cells[np.square(directions[strengths > 1e-8]).sum(0) > 1 - 1e-8]
