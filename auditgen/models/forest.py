"""A random forest, grown by XGBoost's histogram method.

Trees that minimize squared error on a 0/1 outcome split as Gini trees do, and their leaves hold
case rates. A bootstrap sample is replaced by the share of distinct rows that it would hold.
"""

import math
from collections.abc import Sequence

import numpy as np
import xgboost

from auditgen.models.base import Fitted, Learner, Settings, Training
from auditgen.models.encoding import Design
from auditgen.models.trees import GAIN, alike_but_for, new_booster, predict, total_gain

_BINS = 64


class Forest(Learner):
    importance_measure = GAIN
    cost = 1.2

    def fit(self, training: Training, settings: Settings) -> Fitted:
        design, forest = training.design, _grow(training, settings)
        return Fitted(lambda rows: _risks(forest, design, rows), total_gain(forest, design))

    def try_settings(
        self, training: Training, candidates: Sequence[Settings], rows: np.ndarray
    ) -> list[np.ndarray]:
        # The top levels of a deep forest are the whole of a shallower one.
        risks: dict[int, np.ndarray] = {}
        for family in alike_but_for("max_depth", candidates):
            deepest, *others = sorted(
                family, key=lambda index: -(candidates[index]["max_depth"] or math.inf)
            )
            forest = _grow(training, candidates[deepest])
            risks[deepest] = _risks(forest, training.design, rows)
            for index in others:
                forest = _pruned(forest, candidates[index]["max_depth"] or 0)
                risks[index] = _risks(forest, training.design, rows)
        return [risks[index] for index in range(len(candidates))]


def _grow(training: Training, settings: Settings) -> xgboost.Booster:
    width, trees = len(training.design.owner), settings["n_estimators"]
    rate = float(np.average(training.case, weights=training.weight))
    parameters = {
        "base_score": rate,
        "eta": 1 / trees,
        "reg_lambda": 0,
        "max_depth": settings["max_depth"] or 0,
        "min_child_weight": settings["min_samples_leaf"],
        # XGBoost rounds the count down.
        "colsample_bynode": min((_columns_tried(settings["max_features"], width) + 0.5) / width, 1),
        "max_bin": _BINS,
    }
    forest, data = new_booster(training, parameters)
    weight = data.get_weight()
    residual = weight * (rate - data.get_label())
    random, share = np.random.default_rng(training.seed), 1 - math.exp(-settings["max_samples"])
    # Every tree fits the same residuals, and one call for each lets a run stop between them.
    for index in range(trees):
        training.check_cancelled()
        drawn = random.random(len(weight), np.float32) < share
        forest.boost(data, index, grad=residual * drawn, hess=weight * drawn)
    return forest


def _pruned(forest: xgboost.Booster, depth: int) -> xgboost.Booster:
    """A copy whose nodes at this depth are leaves, valued from the totals that they hold."""
    unread = xgboost.DMatrix(np.zeros((1, forest.num_features())), label=[0], nthread=1)
    trees = forest.num_boosted_rounds()
    parameters = {"process_type": "update", "updater": "prune", "max_depth": depth, "nthread": 1}
    # XGBoost warns whenever an updater is named. The setting is this thread's own.
    with xgboost.config_context(verbosity=0):
        return xgboost.train(parameters | {"eta": 1 / trees}, unread, trees, xgb_model=forest)


def _risks(forest: xgboost.Booster, design: Design, rows: np.ndarray) -> np.ndarray:
    return np.clip(predict(forest, design, rows), 0, 1)


def _columns_tried(rule: str | float, width: int) -> int:
    if isinstance(rule, str):
        return max(int(math.sqrt(width) if rule == "sqrt" else math.log2(width)), 1)
    return max(int(rule * width), 1) if rule <= 1 else int(rule)
