"""Who is in the top share of predicted risk, and who enters or leaves it after a mitigation."""

from collections.abc import Iterator

import numpy as np

from auditgen.analysis.characteristics import feature_variables
from auditgen.analysis.privacy import CohortPrivacy
from auditgen.engine.predictions import Predictions
from auditgen.results import ArmKey, TopRiskGroup
from auditgen.spec.arms import Arm
from auditgen.stats.thresholds import top_share

_PROFILED_FEATURES = 16


def _in_top(
    privacy: CohortPrivacy, predictions: Predictions, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a risk, which is the mean over the models that tested them; and the top."""
    cohort = privacy.cohort
    totals, times = np.zeros(cohort.size), np.zeros(cohort.size)
    for part in predictions.scored[cohort.name]:
        totals[part.rows - cohort.rows.start] += part.scores
        times[part.rows - cohort.rows.start] += 1
    ranked, top = times > 0, np.zeros(cohort.size, bool)
    if ranked.any():
        risk = totals[ranked] / times[ranked]
        top[ranked] = risk >= top_share(
            risk, privacy.layout.dataset.weight[cohort.rows][ranked], share
        )
    return ranked, top


def top_risk(
    privacy: CohortPrivacy, outcome: str, arms: list[Predictions], featured: list[Arm], share: float
) -> Iterator[TopRiskGroup]:
    layout, cohort = privacy.layout.without_intersections, privacy.cohort
    members = [at for partition in layout.partitions for at in partition.members(cohort.indices)]
    weight = layout.dataset.weight[cohort.rows]
    baseline = covered = np.zeros(0, bool)
    for predictions in arms:
        arm = predictions.arm
        if arm.model.type == "decision" or predictions.scored[cohort.name][0].group_cutoffs:
            continue
        ranked, top = _in_top(privacy, predictions, share)
        hidden = privacy.cover([privacy.people(rows, layout) for rows in (top, ranked & ~top)])
        moves, moves_hidden = [], hidden
        if arm.mitigation:
            moves = [top & ~baseline, baseline & ~top]
            counts = [privacy.people(rows, layout) for rows in (*moves, top & baseline)]
            moves_hidden = privacy.cover(counts, hidden | covered)
        else:
            baseline, covered = top, hidden
        profiled = any(arm.key[:2] == other.key[:2] for other in featured)
        profiles = _profiles(privacy, top, members) if profiled else [{} for _ in members]
        for cell, rows, profile in zip(layout.cells, members, profiles, strict=True):
            row = TopRiskGroup(
                **ArmKey(outcome, *arm.key)._asdict(),
                cohort=cohort.name,
                attribute=cell.attribute,
                group=cell.group,
            )
            if not hidden[cell.index]:
                row.count, row.profile = int(top[rows].sum()), profile
                if ranked[rows].any():
                    row.share = round(
                        float(weight[rows] @ top[rows] / (weight[rows] @ ranked[rows])), 4
                    )
            if moves and not moves_hidden[cell.index]:
                row.entered, row.left = (int(side[rows].sum()) for side in moves)
            yield row


def _profiles(
    privacy: CohortPrivacy, top: np.ndarray, members: list[np.ndarray]
) -> list[dict[str, float | None]]:
    layout, cohort = privacy.layout.without_intersections, privacy.cohort
    weight = layout.dataset.weight[cohort.rows]
    in_top = [rows[top[rows]] for rows in members]
    profiles: list[dict[str, float | None]] = [{} for _ in members]
    for variable in feature_variables(layout.dataset, privacy.min_cell, _PROFILED_FEATURES):
        for name, column in variable.lines.items():
            values = column[cohort.rows]
            sides = [values == 1, values == 0] if variable.is_share else [~np.isnan(values)]
            hidden = privacy.cover([privacy.people(top & side, layout) for side in sides])
            for profile, rows, hide in zip(profiles, in_top, hidden, strict=True):
                rows = rows[~np.isnan(values[rows])]
                shown = len(rows) and not hide
                profile[name] = (
                    float(f"{np.average(values[rows], weights=weight[rows]):.4g}")
                    if shown
                    else None
                )
    return profiles
