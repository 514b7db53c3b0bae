"""What the forest and boosting share: XGBoost's binned data, training and prediction."""

from collections.abc import Iterator, Sequence
from threading import get_ident

import numpy as np
import xgboost

from auditgen.models.base import Settings, Training
from auditgen.models.encoding import Design, Matrix

GAIN = "share of the trees' total gain"
_MAX_DENSE_VALUES = 30_000_000
# XGBoost keeps 16 bytes for each bin of each node: gigabytes, for a deep tree on wide data.
_MAX_KEPT_BINS = 16_000_000


def new_booster(
    training: Training, parameters: Settings
) -> tuple[xgboost.Booster, xgboost.DMatrix]:
    """A model with no trees yet, and the binned training rows."""
    design, bins = training.design, parameters["max_bin"]
    # Binned once for all fits on this design. Labels and weights change, so threads share none.
    data = design.derived(
        ("bins", bins, get_ident()),
        lambda: xgboost.QuantileDMatrix(design.training, max_bin=bins, nthread=1),
    )
    data.set_info(label=training.case, weight=training.weight)
    nodes = max(_MAX_KEPT_BINS // int(np.where(design.block < 0, bins, 2).sum()), 1)
    shared = {"seed": training.seed, "nthread": 1, "max_cached_hist_node": nodes}
    return xgboost.Booster(parameters | shared, [data]), data


def alike_but_for(name: str, candidates: Sequence[Settings]) -> Iterator[list[int]]:
    """The positions of each family of candidates that differ in this one setting alone."""
    families: dict[tuple, list[int]] = {}
    for index, settings in enumerate(candidates):
        others = tuple(value for key, value in settings.items() if key != name)
        families.setdefault(others, []).append(index)
    return iter(families.values())


def prediction_input(design: Design, rows: np.ndarray) -> Matrix:
    """XGBoost predicts about three times as fast from a dense matrix, with NaN for absent."""

    def build() -> Matrix:
        matrix = design.matrix[rows]
        if isinstance(matrix, np.ndarray) or len(rows) * matrix.shape[1] > _MAX_DENSE_VALUES:
            return matrix
        values = matrix.toarray()
        values[(values == 0) & (design.block >= 0)] = np.nan
        return values

    return design.derived(("prediction input", hash(rows.tobytes())), build)


def total_gain(booster: xgboost.Booster, design: Design) -> np.ndarray:
    gains = np.zeros(len(design.owner))
    for name, gain in booster.get_score(importance_type="total_gain").items():
        gains[int(name[1:])] = gain
    return design.by_feature(gains)
