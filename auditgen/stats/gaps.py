"""A group against its reference, and one arm against another on the same people."""

import math
from dataclasses import replace

import numpy as np

from auditgen.stats.intervals import koopman, mover, newcombe, score_test
from auditgen.stats.measures import NO_VARIANCE, student, wald
from auditgen.stats.sample import Figure, Influence, combined_variance, undefined

Term = tuple[float, Figure]


def _missing(group: Figure, reference: Figure) -> Figure:
    if group.value is None:
        return undefined(f"{group.reason} in this group")
    return undefined(f"{reference.reason} in the reference group")


def rate_difference(group: Figure, reference: Figure) -> Figure:
    """Group minus reference, with Newcombe's interval and the score test. Parity is 0."""
    if group.value is None or reference.value is None:
        return _missing(group, reference)
    assert group.by_split is not None
    both = group.value, group.effective_size, reference.value, reference.effective_size
    low, high = newcombe(*both)
    by_split = group.by_split - reference.by_split
    return Figure(group.value - reference.value, low, high, score_test(*both), by_split=by_split)


def rate_ratio(group: Figure, reference: Figure) -> Figure:
    """Group over reference, with Koopman's interval and the score test. Parity is 1."""
    if group.value is None or reference.value is None:
        return _missing(group, reference)
    if reference.value == 0:
        return undefined("the reference group's rate is 0, so there is no ratio")
    assert group.by_split is not None and reference.by_split is not None
    both = group.value, group.effective_size, reference.value, reference.effective_size
    low, high = koopman(*both)
    by_split = group.by_split / np.where(reference.by_split > 0, reference.by_split, np.nan)
    # Binary fractions would put 0.6 / 0.75 just below four-fifths.
    value = float(f"{group.value / reference.value:.15g}")
    return Figure(value, low, high, score_test(*both), by_split=by_split)


def auroc_difference(group: Figure, reference: Figure) -> Figure:
    """Group minus reference, from their logit intervals, with DeLong's test. Parity is 0."""
    if group.value is None or reference.value is None:
        return _missing(group, reference)
    if group.low is None or reference.low is None:
        return Figure(group.value - reference.value, reason=group.reason or reference.reason)
    assert group.influence and reference.influence
    own, other = group.influence.variance, reference.influence.variance
    # Not 0 where a person has rows in both groups.
    covariance = (
        own + other - combined_variance((1, group.influence), (-1, reference.influence))
    ) / 2
    low, high = mover(
        group.value,
        _student_logit(group.value, group.influence),
        reference.value,
        _student_logit(reference.value, reference.influence),
        covariance / math.sqrt(own * other),
    )
    figure = contrast((1, group), (-1, reference))
    return figure if figure.low is None else replace(figure, low=low, high=high)


def _student_logit(value: float, influence: Influence) -> tuple[float, float]:
    figure = student(value, influence, "logit")
    assert figure.low is not None and figure.high is not None
    return figure.low, figure.high


def contrast(*terms: Term) -> Figure:
    """A signed sum of estimates, with the variance of their summed influences. 0 is no change."""
    return _contrast(terms, on_log_scale=False)


def ratio_contrast(*terms: Term) -> Figure:
    """A product of estimates and their inverses, on the log scale. 1 is no change."""
    if any(figure.value == 0 for _, figure in terms):
        return undefined("one of the rates is 0, so there is no ratio")
    return _contrast(terms, on_log_scale=True)


def _contrast(terms: tuple[Term, ...], on_log_scale: bool) -> Figure:
    total, unseen, influences = 0.0, 0.0, []
    for sign, figure in terms:
        if figure.value is None:
            return undefined(figure.reason or "")
        total += sign * (math.log(figure.value) if on_log_scale else figure.value)
        factor = sign / figure.value if on_log_scale else sign
        if figure.influence:
            influences.append((factor, figure.influence))
        if figure.effective_size:
            # Half a person more whom only this arm flags (Agresti and Min 2005). Without it, arms
            # that disagree on few people get an interval that is far too short.
            unseen += (factor / figure.effective_size) ** 2 / 2
    value = math.exp(total) if on_log_scale else total
    if len(influences) < len(terms):
        return Figure(value, reason=NO_VARIANCE)
    variance = combined_variance(*influences) + unseen
    if on_log_scale:
        return wald(value, variance * value**2, "log", null=1.0)
    by_split = sum(sign * figure.by_split for sign, figure in terms if figure.by_split is not None)
    return replace(wald(value, variance, null=0.0), by_split=np.asarray(by_split))
