"""SMOTE for mixed features (Chawla et al. 2002), within each group's cases."""

from dataclasses import replace

import numpy as np
from sklearn.neighbors import NearestNeighbors

from auditgen.models.base import Training
from auditgen.models.encoding import dense

NEIGHBORS = 5


def with_synthetic_cases(training: Training, wanted: list[tuple[np.ndarray, int]]) -> Training:
    """Adds that many new cases between each set of training rows and their neighbors."""
    design = training.design
    random = np.random.default_rng(training.seed)
    values, origins = [], []
    for rows, count in wanted:
        if count:
            made, origin = synthesize(dense(design.training[rows]), design.block, count, random)
            values.append(made)
            origins.append(rows[origin])
    if not values:
        return training
    like = np.concatenate(origins)
    return replace(
        training,
        design=design.with_synthetic_rows(np.vstack(values), like),
        case=np.append(training.case, training.case[like]),
        weight=np.append(training.weight, training.weight[like]),
    )


def synthesize(
    cases: np.ndarray, block: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """New rows, and the case that each starts from.

    Numbers lie on the line to one of the five nearest cases. Each block of 0/1 columns takes
    the category that most of those five have; the nearest of them breaks a tie.
    """
    origin = random.integers(len(cases), size=count)
    used, position = np.unique(origin, return_inverse=True)
    search = NearestNeighbors(n_neighbors=NEIGHBORS + 1, algorithm="brute").fit(cases)
    neighbors = search.kneighbors(cases[used], return_distance=False)[:, 1:]
    partner = neighbors[position, random.integers(NEIGHBORS, size=count)]
    share = random.random((count, 1), np.float32)
    made = cases[origin] + share * (cases[partner] - cases[origin])
    for number in np.unique(block[block >= 0]):
        columns = np.flatnonzero(block == number)
        flags = cases[:, columns]
        category = np.where(flags.any(1), flags.argmax(1), -1)[neighbors]
        votes = (category[:, :, None] == category[:, None, :]).sum(2)
        winner = neighbors[np.arange(len(used)), votes.argmax(1)]
        made[:, columns] = flags[winner[position]]
    return made, origin
