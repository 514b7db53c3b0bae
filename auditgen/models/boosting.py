"""Gradient-boosted trees, by XGBoost."""

from collections.abc import Sequence

import numpy as np
import xgboost

from auditgen.models.base import Fitted, Learner, Settings, Training
from auditgen.models.trees import GAIN, grow, prediction_input, total_gain


class Boosting(Learner):
    importance_measure = GAIN
    libraries = ("xgboost",)

    def fit(self, training: Training, settings: Settings) -> Fitted:
        design = training.design
        booster = _boost(training, _but_rounds(settings), settings["n_estimators"])
        return Fitted(
            lambda rows: booster.inplace_predict(prediction_input(design, rows)),
            total_gain(booster, design),
        )

    def try_settings(
        self, training: Training, candidates: Sequence[Settings], rows: np.ndarray
    ) -> list[np.ndarray]:
        # The first rounds of a long fit are the whole of a shorter one.
        values = prediction_input(training.design, rows)
        risks: dict[int, np.ndarray] = {}
        for first, settings in enumerate(candidates):
            if first in risks:
                continue
            shared = _but_rounds(settings)
            rounds = {
                i: c["n_estimators"] for i, c in enumerate(candidates) if _but_rounds(c) == shared
            }
            booster = _boost(training, shared, max(rounds.values()))
            for index, count in rounds.items():
                risks[index] = booster.inplace_predict(values, iteration_range=(0, count))
        return [risks[index] for index in range(len(candidates))]


def _but_rounds(settings: Settings) -> Settings:
    return {name: value for name, value in settings.items() if name != "n_estimators"}


def _boost(training: Training, parameters: Settings, rounds: int) -> xgboost.Booster:
    return grow(training, {**parameters, "objective": "binary:logistic"}, rounds)
