"""A production model, from a file or from Python, with the data's columns matched by name."""

import numpy as np
import pandas as pd

from auditgen.data.dataset import Column, Need
from auditgen.data.labels import Labels, label_keys
from auditgen.errors import InputError
from auditgen.models.base import Scorer, ScorerContext, Scores
from auditgen.models.encoding import as_frame
from auditgen.models.runtimes import estimator_runtime, open_model
from auditgen.spec.models import Estimator, Saved
from auditgen.text import name_key, suggest


class SavedModel(Scorer):
    def __init__(self, model: Saved | Estimator, context: ScorerContext) -> None:
        spec = context.spec
        if isinstance(model, Saved):
            self.runtime = open_model(spec.origin.locate(model.path), context.trust_pickle)
        else:
            self.runtime = estimator_runtime(model.estimator)
        feature_set, *others = spec.sets_of(model)
        if others:
            raise InputError("A fixed model reads one feature set. Name just one in `features`.")
        self.feature_set = feature_set if feature_set in spec.feature_sets else ""
        if not self.feature_set and self.runtime.names is None:
            raise InputError(
                "The model stores no column names. List its columns, in the order that it was "
                "trained on, under `features`."
            )
        own = [] if self.feature_set else self.runtime.names or []
        self.needs = {name: Need(name, "feature") for name in own}

    def score(self, inputs: dict[str, Column]) -> Scores:
        names = self.runtime.names
        frame = as_frame(inputs if names is None else {n: _column_for(n, inputs) for n in names})
        try:
            scores = np.asarray(self.runtime.predict(frame), float)
        except InputError:
            raise
        except Exception as error:  # The user's model can fail in any way.
            cause = " ".join(str(error).split())[:400]
            text = [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]
            fix = f" If it takes codes for {text}, map them with `recode`." if text else ""
            raise InputError(
                f"The model cannot score the data: {cause} Check its `features`.{fix}"
            ) from error
        if np.isinf(scores).any():
            raise InputError("The model gives infinite scores. Check its inputs.")
        is_risk = self.runtime.probability and not ((scores < 0) | (scores > 1)).any()
        return Scores(scores, is_risk)


def _column_for(name: str, inputs: dict[str, Column]) -> Column:
    """The column of that name, or the 0/1 column that `pandas.get_dummies` would name so."""
    for candidate, column in inputs.items():
        if name_key(candidate) == name_key(name):
            return column
    for candidate, column in inputs.items():
        prefix = f"{name_key(candidate)}_"
        if isinstance(column, Labels) and name_key(name).startswith(prefix):
            [level] = label_keys([name_key(name).removeprefix(prefix)])
            if level in column.keys:
                return (column.codes == column.keys.index(level)).astype(float)
    raise InputError(
        f"The model reads {name!r}, which is not among its `features`. {suggest(name, inputs)}"
    )
