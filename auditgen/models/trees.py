"""What the forest and boosting share: XGBoost's binned data, training and prediction."""

from threading import get_ident
from typing import Any

import numpy as np
import xgboost

from auditgen.models.base import Training
from auditgen.models.encoding import Design, Matrix

GAIN = "share of the trees' total gain"
_MAX_DENSE_VALUES = 30_000_000


def grow(training: Training, parameters: dict[str, Any], rounds: int) -> xgboost.Booster:
    design, bins = training.design, parameters["max_bin"]
    # Binned once for all fits on this design. Labels and weights change, so each thread has its own.
    data = design.derived(
        ("bins", bins, get_ident()),
        lambda: xgboost.QuantileDMatrix(design.training, max_bin=bins, nthread=1),
    )
    data.set_info(label=training.case, weight=training.weight)
    booster = xgboost.Booster({**parameters, "seed": training.seed, "nthread": 1}, [data])
    for index in range(rounds):
        training.check_cancelled()
        booster.update(data, index)
    return booster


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
