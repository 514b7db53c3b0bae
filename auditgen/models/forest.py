"""A random forest, grown by XGBoost's histogram method.

Trees that minimize squared error on a 0/1 outcome split as Gini trees do, and their leaves hold
case rates. A bootstrap sample is replaced by the share of distinct rows that it would hold.
"""

import math

import numpy as np

from auditgen.models.base import Fitted, Learner, Settings, Training
from auditgen.models.trees import GAIN, grow, prediction_input, total_gain

_BINS = 64


class Forest(Learner):
    importance_measure = GAIN
    cost = 1.2
    libraries = ("xgboost",)

    def fit(self, training: Training, settings: Settings) -> Fitted:
        design = training.design
        width = len(design.owner)
        parameters = {
            "objective": "reg:squarederror",
            "eta": 1,
            "reg_lambda": 0,
            "num_parallel_tree": settings["n_estimators"],
            "max_depth": settings["max_depth"] or 0,
            "min_child_weight": settings["min_samples_leaf"],
            "subsample": 1 - math.exp(-settings["max_samples"]),
            # XGBoost rounds the count down.
            "colsample_bynode": min(
                (_columns_tried(settings["max_features"], width) + 0.5) / width, 1
            ),
            "max_bin": _BINS,
        }
        booster = grow(training, parameters, rounds=1)
        return Fitted(
            lambda rows: np.clip(booster.inplace_predict(prediction_input(design, rows)), 0, 1),
            total_gain(booster, design),
        )


def _columns_tried(rule: str | float, width: int) -> int:
    if isinstance(rule, str):
        return max(int(math.sqrt(width) if rule == "sqrt" else math.log2(width)), 1)
    return max(int(rule * width), 1) if rule <= 1 else int(rule)
