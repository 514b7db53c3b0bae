"""Page 1's word on mitigations: which narrowed a gap most, at what cost, and whether it held."""

import math
from collections import defaultdict

from auditgen.analysis.sentences import Narrator, gap_range, more_or_fewer, per_hundred
from auditgen.results import ArmKey, Estimate
from auditgen.text import INTERNAL, shorten

_MAX_TOLD = 2


def remedies(
    estimates: list[Estimate],
    primary: set[ArmKey],
    cohorts: list[str],
    named: set[tuple[str, str]],
    narrator: Narrator,
) -> list[str]:
    """One paragraph for each of the attributes with the largest gaps in opportunity."""
    index = narrator.index
    tried = [
        (row, before, after)
        for row in estimates
        if row.metric == "eod_change" and row.cohort == INTERNAL and not row.versus_model
        if row.target in ("", row.attribute) and (row.attribute, row.group) in named
        if (before := index.get(row.arm.baseline, INTERNAL, "eod", row.attribute, row.group))
        if (after := index.beside(row, "eod")) and row.value is not None and not after.note
    ]
    baselines = {arm.baseline for arm in primary}
    tried = [entry for entry in tried if entry[0].arm.baseline in baselines] or tried
    if not tried:
        mitigated = any(row.metric == "eod_change" and not row.versus_model for row in estimates)
        return ["The mitigations’ effect on the gaps could not be assessed."] if mitigated else []
    by_group = defaultdict(list)
    for entry in tried:
        by_group[entry[0].outcome, entry[0].attribute, entry[0].group].append(entry)
    worst_first = sorted(
        by_group.values(), key=lambda entries: -max(_sure(before) for _, before, _ in entries)
    )
    by_attribute: dict[tuple[str, str], list[tuple[Estimate, Estimate, Estimate]]] = {}
    for entries in worst_first:
        by_attribute.setdefault((entries[0][0].outcome, entries[0][0].attribute), entries)
    return [
        _tell(entries, cohorts, narrator) for entries in list(by_attribute.values())[:_MAX_TOLD]
    ]


def _sure(gap: Estimate) -> float:
    return max(gap.low or 0, -(gap.high or 0))


def _value(row: Estimate | None) -> float:
    return math.nan if row is None or row.value is None else row.value


def _tell(
    entries: list[tuple[Estimate, Estimate, Estimate]], cohorts: list[str], narrator: Narrator
) -> str:
    first = entries[0][0]
    reading = narrator.reading("eod", first.outcome)
    assert reading
    sign = -1 if reading.turned else 1
    noun = "cases flagged" if reading.rate == "tpr" else "non-cases wrongly flagged"
    event = f", {narrator.outcomes[first.outcome]}" if len(narrator.outcomes) > 1 else ""
    subject = f"{shorten(first.group, 40)} against {shorten(first.reference, 40)}{event}"

    def narrowing(entry: tuple[Estimate, Estimate, Estimate]) -> float:
        return abs(_value(entry[1])) - abs(_value(entry[2]))

    helped = [e for e in entries if e[0].effect in ("shrank", "overshot") and narrowing(e) > 0]
    if not helped:
        return (
            f"{subject}: none of the {len(entries)} tried clearly narrowed the gap in {noun}."
            if len(entries) > 1
            else f"{subject}: {narrator.model(first)} did not clearly narrow the gap in {noun}."
        )
    change, before, after = max(helped, key=narrowing)
    assert after.low is not None and after.high is not None
    best = f" most of the {len(entries)} tried" if len(entries) > 1 else ""
    span = gap_range(*sorted((sign * after.low, sign * after.high)))
    text = (
        f"{subject}: {narrator.model(change)} narrowed the gap in {noun} per 100{best}, from "
        f"{more_or_fewer(sign * _value(before))} to {more_or_fewer(sign * _value(after))} ({span})"
        f"{', overshooting parity' if change.effect == 'overshot' else ''}."
    )
    return " ".join([text, *_costs(change, narrator), *_held(change, cohorts, narrator)])


def _costs(change: Estimate, narrator: Narrator) -> list[str]:
    def pair(metric: str, *cell: str) -> list[float]:
        return [
            _value(narrator.index.get(arm, INTERNAL, metric, *cell))
            for arm in (change.arm.baseline, change.arm)
        ]

    costs = []
    old, new = pair("balanced_accuracy")
    if not math.isnan(old + new):
        costs.append(f"Balanced accuracy went from {old:.1%} to {new:.1%}")
    old, new = pair("observed_expected", change.attribute, change.group)
    if not math.isnan(old + new):
        costs.append(
            f"the group’s actual cases per 100 predicted, from {100 * old:.0f} to {100 * new:.0f}"
        )
    text = "; ".join(costs)
    return [f"{text[0].upper()}{text[1:]}."] if costs else []


def _held(change: Estimate, cohorts: list[str], narrator: Narrator) -> list[str]:
    sentences = []
    for cohort in cohorts[1:3]:
        cell = change.attribute, change.group
        effect = narrator.index.get(change.arm, cohort, "eod_change", *cell)
        old, new = (
            abs(_value(narrator.index.get(arm, cohort, "eod", *cell)))
            for arm in (change.arm.baseline, change.arm)
        )
        if effect is None or effect.effect is None:
            words = "this could not be assessed"
        elif effect.effect == "unclear":
            words = "the change was not clear"
        else:
            moved = f"{per_hundred(old)} to {per_hundred(new)}" + (
                " the other way" if effect.effect == "overshot" else ""
            )
            words = f"this {'held' if new < old else 'did not hold'}: the gap went from {moved}"
        sentences.append(f"In “{shorten(cohort, 40)}” {words}.")
    return sentences
