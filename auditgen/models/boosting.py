"""Gradient-boosted trees, by XGBoost."""

from collections.abc import Sequence

import numpy as np
import xgboost

from auditgen.models.base import Fitted, Learner, Settings, Training
from auditgen.models.trees import GAIN, alike_but_for, new_booster, predict, total_gain


class Boosting(Learner):
    importance_measure = GAIN

    def fit(self, training: Training, settings: Settings) -> Fitted:
        design = training.design
        booster = _boost(training, settings)
        return Fitted(
            lambda rows: predict(booster, design, rows),
            total_gain(booster, design),
        )

    def try_settings(
        self, training: Training, candidates: Sequence[Settings], rows: np.ndarray
    ) -> list[np.ndarray]:
        # The first rounds of a long fit are the whole of a shorter one.
        risks: dict[int, np.ndarray] = {}
        for family in alike_but_for("n_estimators", candidates):
            rounds = {index: candidates[index]["n_estimators"] for index in family}
            booster = _boost(training, candidates[max(rounds, key=rounds.__getitem__)])
            for index, count in rounds.items():
                risks[index] = predict(booster, training.design, rows, count)
        return [risks[index] for index in range(len(candidates))]


def _boost(training: Training, settings: Settings) -> xgboost.Booster:
    parameters = {**settings, "objective": "binary:logistic"}
    rounds = parameters.pop("n_estimators")
    booster, data = new_booster(training, parameters)
    for index in range(rounds):
        training.check_cancelled()
        booster.update(data, index)
    return booster
