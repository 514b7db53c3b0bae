"""A model's performance on one sample: each figure is the mean over splits, with its interval."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import expit, logit, stdtrit

from auditgen.stats.intervals import Z, newcombe, two_sided_p, wilson
from auditgen.stats.regression import fit_line
from auditgen.stats.sample import Figure, Influence, Sample, undefined

Scale = Literal["plain", "log", "logit"]
NO_VARIANCE = "no interval, since the estimate does not vary in this sample"
# Below this a variance or a mean risk is rounding noise.
_NOISE = 1e-24
# Any further, and a bound would overflow to infinity.
_LONGEST_LOG_REACH = 600


def rate(sample: Sample, among: np.ndarray, hit: np.ndarray, if_empty: str) -> Figure:
    """The weighted share of `hit` among some entries, with Wilson's interval."""
    total = np.count_nonzero(among)
    if not total:
        return undefined(if_empty)
    by_split = sample.split_means(hit, among)
    value = float(np.nanmean(by_split))
    shares = sample.shares(among)
    size = 1 / sample.influence(shares).variance
    shares *= hit - value
    influence = sample.influence(shares)
    if 0 < np.count_nonzero(among & hit) < total and influence.variance > _NOISE:
        size = min(size, value * (1 - value) / influence.variance)
    low, high = wilson(value, size)
    return Figure(value, low, high, influence=influence, effective_size=size, by_split=by_split)


def complement(figure: Figure) -> Figure:
    """One minus a rate."""
    if figure.value is None or figure.influence is None or figure.by_split is None:
        return figure
    low, high = wilson(1 - figure.value, figure.effective_size)
    influence = Influence(figure.influence.people, -figure.influence.values)
    return replace(
        figure,
        value=1 - figure.value,
        low=low,
        high=high,
        influence=influence,
        by_split=1 - figure.by_split,
    )


def balanced_accuracy(tpr: Figure, fpr: Figure) -> Figure:
    """(TPR + 1 - FPR) / 2. Its interval is Newcombe's for TPR - FPR, which holds near 0 and 1."""
    if tpr.value is None or fpr.value is None:
        return undefined(tpr.reason or fpr.reason or "")
    assert tpr.influence and fpr.influence and tpr.by_split is not None
    low, high = newcombe(tpr.value, tpr.effective_size, fpr.value, fpr.effective_size)
    return Figure(
        (1 + tpr.value - fpr.value) / 2,
        (1 + low) / 2,
        (1 + high) / 2,
        influence=Influence(
            tpr.influence.people, (tpr.influence.values - fpr.influence.values) / 2
        ),
        effective_size=2 * min(tpr.effective_size, fpr.effective_size),
        by_split=(1 + tpr.by_split - fpr.by_split) / 2,
    )


def wald(
    value: float,
    variance: float,
    scale: Scale = "plain",
    null: float | None = None,
    freedom: float | None = None,
) -> Figure:
    """A normal interval on the given scale, or a t interval. `variance` is the value's own."""
    if variance <= _NOISE or (scale != "plain" and value <= 0) or (scale == "logit" and value >= 1):
        return Figure(value, reason=NO_VARIANCE)
    forward, back, slope = {
        "plain": (float, float, 1.0),
        "log": (math.log, np.exp, value),
        "logit": (logit, expit, value * (1 - value)),
    }[scale]
    center, error = forward(value), math.sqrt(variance) / slope
    p_value = None if null is None else two_sided_p((center - forward(null)) / error)
    reach = error * (Z if freedom is None else stdtrit(freedom, 0.975))
    if scale == "log":
        reach = min(reach, _LONGEST_LOG_REACH)
    return Figure(value, float(back(center - reach)), float(back(center + reach)), p_value)


def student(value: float, influence: Influence, scale: Scale = "plain") -> Figure:
    """A t interval, which allows for a variance that rests on a few people."""
    return wald(value, influence.variance, scale, freedom=influence.freedom)


def auroc(sample: Sample) -> Figure:
    """The area under the ROC curve, with DeLong's variance on the logit scale. Ties count half."""
    usable = (sample.totals(sample.cases * 1.0) > 0) & (sample.totals(sample.controls * 1.0) > 0)
    if not usable.any():
        return undefined("no cases" if not sample.cases.any() else "no non-cases")
    in_usable = sample.spread(usable)
    cases, controls = sample.cases & in_usable, sample.controls & in_usable
    starts = np.ones(len(sample), bool)
    starts[1:] = sample.score[1:] != sample.score[:-1]
    starts[sample.bounds[:-1][usable]] = True
    ties = np.flatnonzero(starts)
    lengths = np.diff(ties, append=len(sample))
    splits_before = sample.spread(np.cumsum(usable) - usable)

    def share_below(shares: np.ndarray) -> np.ndarray:
        tied = np.add.reduceat(shares, ties)
        return np.repeat((np.cumsum(tied) - tied / 2) * usable.sum(), lengths) - splits_before

    case_shares, control_shares = sample.shares(cases), sample.shares(controls)
    placements = share_below(control_shares)
    np.copyto(placements, 1 - share_below(case_shares), where=controls)
    by_split = sample.split_means(placements, cases)
    value = min(max(round(float(np.nanmean(by_split)), 13), 0.0), 1.0)
    sizes = [sample.people_in(cases), sample.people_in(controls)]
    if min(sizes) < 2:
        return Figure(value, reason="no interval from a single case or non-case", by_split=by_split)
    # DeLong's variances are sample variances, with n - 1 below the line.
    case_shares *= math.sqrt(sizes[0] / (sizes[0] - 1))
    case_shares += control_shares * math.sqrt(sizes[1] / (sizes[1] - 1))
    placements -= value
    placements *= case_shares
    influence = sample.influence(placements)
    # The textbook interval holds in a simple sample, but is too short with unequal weights.
    freedom = None if sample.is_simple else influence.freedom
    figure = wald(value, influence.variance, "logit", freedom=freedom)
    return replace(figure, influence=influence, by_split=by_split)


def _mean(sample: Sample, values: np.ndarray) -> tuple[float, Influence]:
    shares = sample.shares(sample.known)
    mean = float(shares @ values)
    return mean, sample.influence(shares * (values - mean))


def brier(sample: Sample) -> Figure:
    """The mean squared error of the risks. 0 is perfect."""
    return student(*_mean(sample, (sample.score - sample.cases) ** 2), "logit")


def observed_expected(sample: Sample) -> Figure:
    """Cases seen over cases predicted. Below 1, the model predicts too many."""
    shares = sample.shares(sample.known)
    expected = float(shares @ sample.score)
    if expected <= _NOISE:
        return undefined("every predicted risk is 0, or next to it")
    value = float(shares @ sample.cases) / expected
    shares *= (sample.cases - value * sample.score) / expected
    return student(value, sample.influence(shares), "log")


def calibration_slope(sample: Sample) -> Figure:
    """The slope of the outcome on the risk's logit. Below 1, the risks are too extreme."""
    logits = logit(np.clip(sample.score, 1e-6, 1 - 1e-6))
    if not (sample.cases.any() and sample.controls.any()):
        return undefined("no cases" if not sample.cases.any() else "no non-cases")
    of_cases, of_controls = logits[sample.cases], logits[sample.controls]
    if of_cases.min() >= of_controls.max() or of_cases.max() <= of_controls.min():
        return undefined("the scores are constant, or separate the cases completely")
    line = fit_line(logits, sample.cases, sample.shares(sample.known))
    if line is None:
        return undefined("the calibration line did not converge")
    slope, by_entry = line
    return student(slope, sample.influence(by_entry))


def net_benefit(sample: Sample) -> Figure:
    """True alerts a person, less false alerts weighted by the odds of the threshold."""
    assert sample.cutoff is not None
    false_alerts = np.flatnonzero(sample.flag & sample.controls)
    cutoff = sample.cutoff[false_alerts]
    if (cutoff >= 1).any():
        return undefined("the threshold is a risk of 1")
    gains = (sample.flag & sample.cases).astype(float)
    gains[false_alerts] = -cutoff / (1 - cutoff)
    return student(*_mean(sample, gains))
