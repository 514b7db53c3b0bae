"""Reweighing (Kamiran and Calders 2012): weights that make group and outcome independent."""

from dataclasses import replace

import numpy as np

from auditgen.mitigations.base import GroupMethod
from auditgen.models.base import Fitted, Learner, Settings, Training


class Reweighing(GroupMethod):
    def fit(self, learner: Learner, training: Training, settings: Settings) -> Fitted:
        weight = reweighed(training.case, training.weight, self.members(training))
        return learner.fit(replace(training, weight=weight), settings)


def reweighed(case: np.ndarray, weight: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """Each weight times n_g n_y / (n n_gy), where the counts are sums of weights in `groups`."""
    cells = np.array([np.bincount(case[rows], weight[rows], minlength=2) for rows in groups])
    result = weight.copy()
    for rows, cell in zip(groups, cells, strict=True):
        factors = cell.sum() * cells.sum(0) / (cells.sum() * cell)
        result[rows] *= factors[case[rows].astype(int)]
    return result
