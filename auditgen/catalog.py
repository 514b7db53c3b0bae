"""Every metric's name, meaning and requirements, in the order of `metrics.csv`."""

from dataclasses import dataclass
from typing import Literal

FOUR_FIFTHS = 0.8
Kind = Literal["level", "gap", "change", "association"]
Basis = Literal["rows", "flags", "outcome", "ranking", "probability"]


@dataclass(frozen=True)
class Metric:
    label: str
    kind: Kind
    needs: Basis
    ratio: bool = False
    # The per-group figure that a gap compares.
    compares: str = ""

    @property
    def parity(self) -> float:
        return 1.0 if self.ratio else 0.0

    @property
    def uses_outcome(self) -> bool:
        return self.needs not in ("rows", "flags")


METRICS = {
    "size": Metric("Rows", "level", "rows"),
    "cases": Metric("Cases", "level", "outcome"),
    "prevalence": Metric("Case rate", "level", "outcome"),
    "selection_rate": Metric("Share flagged", "level", "flags"),
    "tpr": Metric("Sensitivity", "level", "outcome"),
    "fpr": Metric("False-alert rate", "level", "outcome"),
    "ppv": Metric("Positive predictive value", "level", "outcome"),
    "npv": Metric("Negative predictive value", "level", "outcome"),
    "balanced_accuracy": Metric("Balanced accuracy", "level", "outcome"),
    "auroc": Metric("AUROC", "level", "ranking"),
    "brier": Metric("Brier score", "level", "probability"),
    "observed_expected": Metric("Observed / expected", "level", "probability", ratio=True),
    "calibration_slope": Metric("Calibration slope", "level", "probability"),
    "net_benefit": Metric("Net benefit", "level", "probability"),
    "di": Metric("Disparate impact", "gap", "flags", True, "favorable_rate"),
    "spd": Metric("Statistical parity difference", "gap", "flags", False, "favorable_rate"),
    "eod": Metric("Equal opportunity difference", "gap", "outcome", False, "opportunity"),
    "tpr_gap": Metric("Sensitivity gap", "gap", "outcome", False, "tpr"),
    "fpr_gap": Metric("False-alert gap", "gap", "outcome", False, "fpr"),
    "ppv_gap": Metric("Predictive-value gap", "gap", "outcome", False, "ppv"),
    "auroc_gap": Metric("AUROC gap", "gap", "ranking", False, "auroc"),
    "selection_ratio": Metric("Flag-rate ratio", "gap", "flags", True, "selection_rate"),
    "fpr_ratio": Metric("False-alert ratio", "gap", "outcome", True, "fpr"),
    "impact_ratio": Metric("Impact ratio", "gap", "flags", True, "favorable_rate"),
    "prevalence_ratio": Metric("DI of a perfect model", "gap", "outcome", True, "favorable_share"),
    "eod_change": Metric("Change in EOD", "change", "outcome"),
    "di_change": Metric("Change in DI", "change", "flags", ratio=True),
    "auroc_change": Metric("Change in AUROC", "change", "ranking"),
    "balanced_accuracy_change": Metric("Change in balanced accuracy", "change", "outcome"),
    "odds_ratio": Metric("Adjusted odds ratio", "association", "outcome", ratio=True),
}


def in_direction(metric: str, value: float | None, flipped: bool) -> float | None:
    """A stored figure as it is printed: reference against group where `flipped`."""
    if value is None or not flips(metric, flipped):
        return value
    if METRICS[metric].ratio:
        return 1 / value if value else None
    return 0.0 - value


def range_in_direction(
    metric: str, low: float | None, high: float | None, flipped: bool
) -> tuple[float | None, float | None]:
    """An interval or a pair of limits as it is printed. None is an open end."""
    if not flips(metric, flipped):
        return low, high
    return in_direction(metric, high, True), in_direction(metric, low, True)


def flips(metric: str, flipped: bool) -> bool:
    directed = METRICS[metric].kind == "gap" or metric in ("eod_change", "di_change")
    return flipped and directed and metric != "impact_ratio"
