"""A user's own scikit-learn-compatible classifier."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from auditgen.models.base import Fitted, Learner, Settings, Training
from auditgen.models.encoding import as_frame, dense
from auditgen.models.runtimes import estimator_scores
from auditgen.spec.models import Estimator


class UnfittedEstimator(Learner):
    libraries = ("scikit-learn",)

    def __init__(self, model: Estimator) -> None:
        super().__init__(model)
        self.template = model.estimator
        self.gives_probability = hasattr(self.template, "predict_proba")
        self.takes_weights = _weight_parameter(self.template) is not None
        parts = [type(part).__name__ for part in _parameters(self.template).values()]
        encodes = any(name.endswith(("ColumnTransformer", "Encoder")) for name in parts)
        self.raw_columns = encodes if model.raw_columns is None else model.raw_columns

    def fit(self, training: Training, settings: Settings) -> Fitted:
        design = training.design
        estimator = clone(self.template, safe=False)
        for name, value in _parameters(estimator).items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: training.seed})

        def inputs(rows: np.ndarray, feature: int = -1, donors: Any = None) -> Any:
            if not self.raw_columns:
                return (
                    dense(design.matrix[rows])
                    if feature < 0
                    else design.shuffled(rows, feature, donors)
                )
            columns = design.dataset.features
            return as_frame(
                {
                    name: columns[name][donors if position == feature else rows]
                    for position, name in enumerate(design.features)
                }
            )

        _fit_weighted(
            estimator, inputs(design.rows) if self.raw_columns else dense(design.training), training
        )
        return Fitted(
            lambda rows: estimator_scores(estimator, inputs(rows)),
            predict_shuffled=lambda *swap: estimator_scores(estimator, inputs(*swap)),
        )


def _parameters(estimator: Any) -> dict[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def _weight_parameter(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weight_parameter(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _fit_weighted(estimator: Any, values: pd.DataFrame | np.ndarray, training: Training) -> None:
    case, weight = training.case.astype(int), training.weight
    parameter = _weight_parameter(estimator)
    if parameter and (weight != 1).any():
        estimator.fit(values, case, **{parameter: weight})
    else:
        # The plan refuses fractional weights for an estimator that takes none.
        copies = np.repeat(np.arange(len(case)), weight.astype(int))
        estimator.fit(values.take(copies, axis=0), case[copies])
