"""The cohort flow, and the rows that some figures leave out."""

from collections.abc import Iterator

import numpy as np

from auditgen.analysis.privacy import CohortPrivacy
from auditgen.data.dataset import Cohort, Exclusion
from auditgen.engine.plan import Plan
from auditgen.results import CohortResult, FlowStep, GroupCount, LeftOut


def flows_of(plan: Plan) -> list[list[FlowStep]]:
    cohorts = plan.dataset.cohorts
    flows = [_flow(plan, cohort) for cohort in cohorts]
    # The rows set aside for an external cohort are the first count of that cohort's own flow.
    for cohort, flow in zip(cohorts[1:], flows[1:], strict=True):
        label = f"Set aside as {cohort.name}"
        for position, step in enumerate(flows[0]):
            if step.label == label and flow[0].rounded:
                step.removed, step.removed_rounded = flow[0].remaining, True
                for above in reversed(range(position)):
                    below = flows[0][above + 1]
                    total = below.remaining + (below.removed or 0)
                    flows[0][above].remaining = _rounded(total, plan.spec.min_cell)
                    flows[0][above].rounded = True
    return flows


def describe_cohorts(plan: Plan, privacies: list[CohortPrivacy]) -> list[CohortResult]:
    return [
        CohortResult(
            name=p.cohort.name, source=p.cohort.source, flow=flow, left_out=_left_out(plan, p)
        )
        for p, flow in zip(privacies, flows_of(plan), strict=True)
    ]


def _flow(plan: Plan, cohort: Cohort) -> list[FlowStep]:
    """Above a small step, counts are rounded and rest on a stand-in, so they say nothing of it."""
    dataset, min_cell = plan.dataset, plan.spec.min_cell
    exclusions, last = list(cohort.exclusions), np.ones(cohort.size, bool)
    known = [labels[cohort.rows] >= 0 for labels in dataset.outcomes.values()] or [last]
    if len(known) == 1 and not known[0].all():
        last, unknown = known[0], cohort.indices[~known[0]]
        kept = " (still counted in fixed models' flag rates)" if plan.fixed else ""
        exclusions.append(Exclusion(f"No outcome{kept}", len(unknown), dataset.people(unknown)))
    remaining, rounded = int(last.sum()), False
    # Where a model is judged on a few rows less, the last count would give their number.
    scored = [~np.isnan(model.scores.values[cohort.rows]) for model in plan.fixed.values()]
    for judged in (a & b for a in known for b in [last, *scored]):
        if 0 < dataset.people(cohort.indices[last & ~judged]) < min_cell:
            remaining, rounded = int(judged.sum()) + min_cell // 2, True
    steps = []
    for step in reversed(exclusions):
        small = 0 < step.people < min_cell
        shown = _rounded(remaining, min_cell) if rounded else remaining
        steps.append(
            FlowStep(
                label=step.reason,
                removed=None if small else step.rows,
                remaining=shown,
                rounded=rounded,
            )
        )
        remaining += min_cell // 2 if small else step.rows
        rounded |= small
    shown = _rounded(remaining, min_cell) if rounded else remaining
    return [
        FlowStep(label="At the start", removed=0, remaining=shown, rounded=rounded),
        *steps[::-1],
    ]


def _rounded(count: int, min_cell: int) -> int:
    unit = 10 ** len(str(min_cell // 3))
    return max(round(count / unit), 1) * unit


def _reasons(plan: Plan, cohort: Cohort) -> Iterator[tuple[str, np.ndarray]]:
    for name, labels in plan.dataset.outcomes.items():
        yield f"No outcome ({name})", labels[cohort.rows] < 0
    for name, model in plan.fixed.items():
        yield f"{name}: {model.scores.why_missing}", np.isnan(model.scores.values[cohort.rows])
        for remark, rows in model.scores.remarks.items():
            yield f"{name}: {remark}", rows[cohort.rows]


def _left_out(plan: Plan, privacy: CohortPrivacy) -> list[LeftOut]:
    cohort, layout = privacy.cohort, privacy.layout.without_intersections
    # Beside a group's full size, these counts would give the sizes that the models hide.
    covered = np.zeros(len(layout.cells), bool)
    for shield in privacy.shields.values():
        covered |= shield.scored_count[: len(covered)]
    left_out = []
    for reason, rows in _reasons(plan, cohort):
        if rows.any():
            hidden = privacy.cover(
                [privacy.people(side, layout) for side in (rows, ~rows)], covered
            )
            counts = [
                GroupCount(
                    attribute=cell.attribute, group=cell.group, count=None if hide else count
                )
                for cell, count, hide in zip(
                    layout.cells, layout.rows(cohort, rows), hidden, strict=True
                )
            ]
            left_out.append(LeftOut(reason=reason, counts=counts))
    return left_out
