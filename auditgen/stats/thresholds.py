"""Rules that choose a threshold. A score at or above it is flagged, so ties share a decision."""

import numpy as np

# Sums of weights that should be equal can differ by rounding.
_SLACK = 1e-12


def _from_the_top(score: np.ndarray, *weights: np.ndarray) -> list[np.ndarray]:
    """The distinct scores, falling, and each weight's share at or above them."""
    order = np.argsort(score)[::-1]
    ranked = score[order]
    last = np.append(ranked[1:] != ranked[:-1], True)
    totals = [np.cumsum(weight[order])[last] for weight in weights]
    return [ranked[last], *(total / total[-1] for total in totals)]


def youden(score: np.ndarray, case: np.ndarray, weight: np.ndarray) -> float:
    """The score that maximizes TPR - FPR; the highest of several."""
    cuts, tpr, fpr = _from_the_top(score, weight * case, weight * ~case)
    gain = tpr - fpr
    return float(cuts[np.argmax(gain >= gain.max() - _SLACK)])


def top_share(score: np.ndarray, weight: np.ndarray, share: float) -> float:
    """Flags as many rows as fit in the share; nobody if the highest tie does not fit."""
    cuts, flagged = _from_the_top(score, weight)
    fitting = cuts[flagged <= share + _SLACK]
    return float(fitting[-1] if len(fitting) else np.nextafter(cuts[0], np.inf))


def above_median(score: np.ndarray, weight: np.ndarray) -> float:
    """Flags the scores strictly above the weighted median."""
    cuts, flagged = _from_the_top(score, weight)
    upper, lower = cuts[np.argmax(flagged >= 0.5 - _SLACK)], cuts[np.argmax(flagged > 0.5 + _SLACK)]
    return float(np.nextafter((upper + lower) / 2, np.inf))


def nearest_share(score: np.ndarray, weight: np.ndarray, share: float) -> float:
    """The threshold whose flagged share is nearest to `share`; the highest of several."""
    cuts, flagged = _from_the_top(score, weight)
    miss = np.abs(np.append(0, flagged) - share)
    cuts = np.append(np.nextafter(cuts[0], np.inf), cuts)
    return float(cuts[np.argmax(miss <= miss.min() + _SLACK)])


def area_under_roc(score: np.ndarray, case: np.ndarray, weight: np.ndarray) -> float:
    """AUROC alone, where no interval is wanted. Both classes must be present."""
    _, tpr, fpr = _from_the_top(score, weight * case, weight * ~case)
    return float(np.trapezoid(np.append(0, tpr), np.append(0, fpr)))
