"""The table of characteristics: each variable by group, and by cohort."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from auditgen.analysis.cells import Cell
from auditgen.analysis.privacy import CohortPrivacy
from auditgen.analysis.suppression import protect
from auditgen.data.dataset import Dataset, as_numbers
from auditgen.data.labels import Labels
from auditgen.results import Characteristic
from auditgen.stats.intervals import score_test
from auditgen.stats.testing import Correction, adjust, standardized_difference, welch_p
from auditgen.text import name_key

MAX_FEATURES = 40
_MAX_CATEGORIES = 5


@dataclass(frozen=True)
class Variable:
    """A feature as lines of the table: one for a number or a yes-or-no, more for categories."""

    lines: dict[str, np.ndarray]
    is_share: bool
    outcome: str = ""


def feature_variables(
    dataset: Dataset, min_cell: int, most: int = MAX_FEATURES
) -> Iterator[Variable]:
    # The groups' own sizes are in the intersections' figures, with their own protection.
    attributes = set(map(name_key, dataset.attributes))
    columns = dataset.features.items()
    others = [
        (n, c) for n, c in columns if not (name_key(n) in attributes and isinstance(c, Labels))
    ]
    for name, column in others[:most]:
        values = as_numbers(column)
        if values is not None:
            yield Variable(
                {name: values}, bool(((values == 0) | (values == 1) | np.isnan(values)).all())
            )
            continue
        assert isinstance(column, Labels)
        rows = dataset.internal.rows
        people = dataset.people_by_code(rows, column.codes[rows] + 1, len(column.names) + 1)[1:]
        common = np.argsort(-people, kind="stable")[:_MAX_CATEGORIES]
        lines = {
            f"{name}: {column.names[code]}": np.where(
                column.codes < 0, np.nan, column.codes == code
            )
            for code in common
            if people[code] >= max(min_cell, 1)
        }
        if lines:
            yield Variable(lines, True)


@dataclass(frozen=True)
class _Moments:
    mean: float
    variance: float
    # The squared standard error of the mean, and the sample size that the weights are worth.
    error: float
    size: float


def _moments(values: np.ndarray, weight: np.ndarray, person: np.ndarray | None) -> _Moments | None:
    known = ~np.isnan(values)
    if not known.all():
        values, weight, person = (
            values[known],
            weight[known],
            None if person is None else person[known],
        )
    if not len(values):
        return None
    shares = weight / weight.sum()
    mean = float(weight @ values / weight.sum())
    moves = shares * (values - mean)
    variance = float(moves @ (values - mean))
    if person is not None:
        shares, moves = np.bincount(person, shares), np.bincount(person, moves)
    return _Moments(mean, variance, float(moves @ moves), 1 / float(shares @ shares))


def _unbiased(moments: _Moments) -> float:
    return moments.size / (moments.size - 1) if moments.size > 1.000001 else 0.0


def _compare(row: Characteristic, own: _Moments, other: _Moments) -> None:
    factors = [1.0 if row.kind == "share" else _unbiased(side) for side in (own, other)]
    row.standardized_difference = standardized_difference(
        own.mean, own.variance * factors[0], other.mean, other.variance * factors[1]
    )
    if row.kind == "share":
        sizes = [min(m.variance / m.error, m.size) if m.error > 0 else m.size for m in (own, other)]
        row.p_value = score_test(own.mean, sizes[0], other.mean, sizes[1])
    else:
        errors = own.error * factors[0], other.error * factors[1]
        row.p_value = welch_p(own.mean - other.mean, errors[0], own.size, errors[1], other.size)


class _CohortTable:
    def __init__(self, privacy: CohortPrivacy) -> None:
        self.privacy, self.cohort = privacy, privacy.cohort
        self.layout = privacy.layout.without_intersections
        self.dataset = self.layout.dataset
        rows = self.cohort.indices
        self.members = [rows[at] for p in self.layout.partitions for at in p.members(rows)]
        self.exact = not privacy.telling_sizes.any()
        self.pooled = self.layout.pooled_away(self.cohort)

    def _row(self, cell: Cell, name: str, kind: str) -> Characteristic:
        place = {"cohort": self.cohort.name, "attribute": cell.attribute, "group": cell.group}
        return Characteristic.model_validate({**place, "name": name, "kind": kind})

    def sizes(self) -> Iterator[Characteristic]:
        for cell, rows in zip(self.layout.cells, self.members, strict=True):
            row = self._row(cell, "Rows", "size")
            row.hidden = bool(self.pooled[cell.index]) or not self.exact
            row.count = None if row.hidden else len(rows)
            yield row

    def _hidden(self, variable: Variable) -> tuple[np.ndarray, np.ndarray] | None:
        """For each line, the cells that lose it; and the cells that lose their missing rate."""
        privacy, length = self.privacy, len(self.layout.cells)
        lines = [values[self.cohort.rows] for values in variable.lines.values()]
        missing = np.isnan(lines[0])
        if not privacy.active:
            return np.zeros((len(lines), length), bool), np.zeros(length, bool)
        if variable.outcome:
            # Shown only where a model's own table has the same counts, and hidden as there.
            for population, shield in privacy.shields.items():
                if population.outcome == variable.outcome and (population.judged != missing).all():
                    return shield.case_count[None, :length], np.ones(length, bool)
            return None
        counts = [privacy.people(side, self.layout) for side in (~missing, missing)]
        if not variable.is_share:
            return (privacy.small(counts[0]) | self.pooled)[None], privacy.cover(counts)
        # One table: a row for each line, one for the rest, one for the missing, and the totals.
        rest = ~missing & (np.nansum(lines, 0) == 0)
        table = [
            privacy.people(rows, self.layout) for rows in (*(line == 1 for line in lines), rest)
        ]
        table += [counts[1], privacy.sizes[:length]]
        starts = np.arange(len(table)) * length
        relations = [
            (at + total, [at + part for part in parts])
            for at in starts[:-1]
            for total, parts in self.layout.relations
        ]
        relations += [(starts[-1] + cell, (starts[:-1] + cell).tolist()) for cell in range(length)]
        cost = np.array(table, float)
        cost[-3] = np.minimum(cost[-3], 0.5)  # The rest is not printed, so hiding it is free.
        hidden = protect(
            np.tile(self.pooled, len(table)),
            [np.ravel(table)],
            relations,
            privacy.min_cell,
            cost.ravel(),
        )
        grid = hidden.reshape(-1, length)
        few = privacy.small(table[-3]) | (grid[-2] & privacy.strict)
        return grid[:-3] | (few if len(lines) == 1 else few & privacy.strict), grid[-2]

    def describe(
        self, variable: Variable
    ) -> Iterator[tuple[Characteristic, Cell, _Moments | None]]:
        masks = self._hidden(variable)
        if masks is None:
            return
        dataset = self.dataset
        for (name, values), hidden in zip(variable.lines.items(), masks[0], strict=True):
            for cell, rows in zip(self.layout.cells, self.members, strict=True):
                row = self._row(cell, name, "share" if variable.is_share else "mean")
                own = values[rows]
                row.hidden = bool(hidden[cell.index])
                row.missing_hidden = bool(masks[1][cell.index]) and not variable.outcome
                if len(rows) and not masks[1][cell.index]:
                    row.missing = round(float(np.isnan(own).mean()), 4)
                person = None if dataset.one_row_each else dataset.person[rows]
                moments = None if row.hidden else _moments(own, dataset.weight[rows], person)
                if moments:
                    row.value = moments.mean
                    if variable.is_share and (self.exact or variable.outcome):
                        row.count = int(np.nansum(own))
                    elif not variable.is_share and _unbiased(moments):
                        row.sd = (moments.variance * _unbiased(moments)) ** 0.5
                yield row, cell, moments


def characteristics(privacies: list[CohortPrivacy], correction: Correction) -> list[Characteristic]:
    """A group is compared with its reference, and an external cohort with the internal one."""
    tables = [_CohortTable(privacy) for privacy in privacies]
    dataset = tables[0].dataset
    references = {p.name: p.reference for p in tables[0].layout.partitions}
    outcomes = (
        Variable({name: np.where(labels < 0, np.nan, labels)}, True, name)
        for name, labels in dataset.outcomes.items()
    )
    rows = [row for table in tables for row in table.sizes()]
    for variables in (outcomes, feature_variables(dataset, privacies[0].min_cell)):
        for variable in variables:
            described = [entry for table in tables for entry in table.describe(variable)]
            moments = {(row.cohort, row.name, cell): own for row, cell, own in described}
            for row, cell, own in described:
                against = (row.cohort, row.name, references[cell.attribute])
                other = moments.get(
                    against if cell.attribute else (dataset.internal.name, row.name, cell)
                )  # type: ignore[arg-type]
                if own and other and own is not other:
                    _compare(row, own, other)
                rows.append(row)
    families = defaultdict(list)
    for row in rows:
        if row.p_value is not None:
            families[row.cohort, bool(row.attribute)].append((row, row.p_value))
    for family in families.values():
        for (row, _), p in zip(family, adjust([p for _, p in family], correction), strict=True):
            row.p_adjusted = p
    return rows
