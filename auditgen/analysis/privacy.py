"""Decides which figures would describe too few people, or give such a count away.

Every figure passes a `Shield` on its way into `Results`, so all outputs hide the same things.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from auditgen.analysis.cells import Layout
from auditgen.analysis.suppression import is_small, protect
from auditgen.catalog import METRICS
from auditgen.data.dataset import Cohort
from auditgen.stats.sample import Sample

_COUNTED_OUTCOME = ("cases", "prevalence", "prevalence_ratio")
_BY_FLAG = {"ppv": "ppv", "ppv_gap": "ppv", "npv": "npv"}


@dataclass(frozen=True, eq=False)
class Population:
    """The rows that a model is judged on. Each mask covers one cohort's rows."""

    outcome: str
    scored: np.ndarray
    # Scored, and with an outcome where the audit has one.
    judged: np.ndarray
    cases: np.ndarray
    tested: np.ndarray


@dataclass(frozen=True)
class Shield:
    """Masks over a layout's cells: first those that lose values, then those that lose counts."""

    flags: np.ndarray
    outcome: np.ndarray
    ppv: np.ndarray
    npv: np.ndarray
    size: np.ndarray
    scored_count: np.ndarray
    case_count: np.ndarray
    flagged_count: np.ndarray

    def hides(self, metric: str, *cells: int) -> bool:
        if metric == "size":
            mask = self.size
        elif metric in _COUNTED_OUTCOME:
            mask = self.case_count
        elif metric in _BY_FLAG:
            mask = getattr(self, _BY_FLAG[metric])
        else:
            mask = self.outcome if METRICS[metric].uses_outcome else self.flags
        return any(mask[cell] for cell in cells)

    def hides_count(self, metric: str, cell: int) -> bool:
        if metric in _BY_FLAG:
            return bool(self.flagged_count[cell])
        return bool((self.case_count if METRICS[metric].uses_outcome else self.scored_count)[cell])

    def joined(self, other: "Shield") -> "Shield":
        """Hides what either hides, for a figure that compares two arms."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Shield(*(a[: len(b)] | b[: len(a)] for a, b in pairs))


class CohortPrivacy:
    """The shields of one cohort, which knows all the populations whose sizes get printed."""

    def __init__(
        self,
        layout: Layout,
        cohort: Cohort,
        populations: Iterable[Population],
        min_cell: int,
        strict: bool,
    ) -> None:
        self.layout = layout
        self.cohort = cohort
        self.min_cell = min_cell
        self.strict = strict
        self.shields = dict.fromkeys(populations, self._open())
        if self.active:
            self.shields = {population: self._shield(population) for population in self.shields}

    @property
    def active(self) -> bool:
        return self.min_cell > 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.layout.rows(self.cohort, np.ones(self.cohort.size, bool))

    def people(self, among: np.ndarray, layout: Layout | None = None) -> np.ndarray:
        return (layout or self.layout).people(self.cohort, among)

    def small(self, people: np.ndarray) -> np.ndarray:
        return is_small(people, self.min_cell)

    def cover(self, counts: list[np.ndarray], hidden: np.ndarray | None = None) -> np.ndarray:
        """Counts that stop short of the intersections are covered without them."""
        length = len(counts[0])
        whole = length == len(self.layout.cells)
        layout = self.layout if whole else self.layout.without_intersections
        start = self.layout.pooled_away(self.cohort) if hidden is None else hidden
        return protect(start[:length], counts, layout.relations, self.min_cell, self.sizes[:length])

    def _open(self) -> Shield:
        return Shield(*[np.zeros(len(self.layout.cells), bool)] * 8)

    def _shield(self, own: Population) -> Shield:
        whole = self.cover([self.people(own.scored), self.people(own.tested)])
        # Against a wider population, the narrower one's counts give way.
        wider = [
            p for p in self.shields if p.judged is not own.judged and (p.judged >= own.judged).all()
        ]
        size = self.cover(
            [self.people(m) for m in (own.judged, *(p.judged & ~own.judged for p in wider))], whole
        )
        nested = [m for p in self.shields for m in (p.judged, p.scored) if _nested(m, own.scored)]
        scored_count = self.cover(
            [self.people(m) for m in (own.scored, *(m ^ own.scored for m in nested))], size
        )
        controls = own.judged & ~own.cases
        classes = [
            self.people(m)
            for m in (own.cases, controls, own.cases & own.tested, controls & own.tested)
        ]
        outcome = whole | self.small(np.array(classes)).any(0)
        for other in (p for p in wider if p.outcome == own.outcome):
            beyond = other.judged & ~own.judged
            classes += [self.people(beyond & other.cases), self.people(beyond & ~other.cases)]
        case_count = self.cover(classes, size)
        return Shield(whole, outcome, outcome, outcome, size, scored_count, case_count, size)

    def for_arm(self, population: Population, sample: Sample, layout: Layout) -> Shield:
        """The population's shield, with what this arm's own flags add to it."""
        shield = self.shields[population]
        if not self.active:
            return shield
        length = len(layout.cells)

        people = partial(self._people_tested, sample, layout)
        flagged, unflagged = people(sample.flag & sample.known), people(~sample.flag & sample.known)
        shield = replace(
            shield,
            ppv=shield.outcome[:length] | self.small(flagged),
            npv=shield.outcome[:length] | self.small(unflagged),
            flagged_count=self.cover([flagged, unflagged], shield.size),
        )
        if not self.strict:
            return shield
        sides = sample.flag, ~sample.flag
        flags = self.cover([people(side) for side in sides], shield.scored_count)
        table = [people(side & (sample.outcome == y)) for side in sides for y in (-1, 0, 1)]
        outcome = self.cover(table, flags | shield.case_count[:length] | shield.flagged_count)
        return Shield(flags, outcome, outcome, outcome, shield.size, flags, outcome, outcome)

    def for_shared_rows(self, shield: Shield, sample: Sample) -> Shield:
        """For two models on the rows that they share, whose counts are never printed."""
        if not self.active:
            return shield
        people = partial(self._people_tested, sample, self.layout.without_intersections)
        few = self.small(people(sample.everyone))
        few_of_a_class = self.small(people(sample.cases)) | self.small(people(sample.controls))
        return shield.joined(Shield(few, *[few | few_of_a_class] * 3, *[np.ones_like(few)] * 4))

    def _people_tested(self, sample: Sample, layout: Layout, entries: np.ndarray) -> np.ndarray:
        among = np.zeros(self.cohort.size, bool)
        among[sample.row[entries] - self.cohort.rows.start] = True
        return self.people(among, layout)

    @cached_property
    def telling_sizes(self) -> np.ndarray:
        """The groups whose full size, less a model's printed size, would be a small count."""
        layout = self.layout.without_intersections
        telling = np.zeros(len(layout.cells), bool)
        for population, shield in self.shields.items() if self.active else ():
            for kept, hidden in (
                (population.judged, shield.size),
                (population.scored, shield.scored_count),
            ):
                telling |= self.small(self.people(~kept, layout)) & ~hidden[: len(telling)]
        return telling


def _nested(first: np.ndarray, second: np.ndarray) -> bool:
    return first is not second and bool((first >= second).all() or (first <= second).all())
