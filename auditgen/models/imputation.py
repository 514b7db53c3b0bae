"""Fills the gaps in a numeric feature with medians of the training rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from auditgen.data.dataset import Column
from auditgen.data.labels import Labels

# A column such as age in days would leave everyone alone in their cell.
_MAX_CELLS_PER_COLUMN = 120


def imputation_cells(by: Sequence[Column], train: np.ndarray) -> list[np.ndarray]:
    """Each row's cell, from the finest grid to the coarsest.

    A coarser grid drops the column with the most values. Cells are numbered by the training
    rows, and -1 is a cell that has none.
    """
    coded = sorted((_codes(column, train) for column in by), key=lambda codes: codes.max())
    grids: list[np.ndarray] = []
    for codes in coded:
        joint = codes + 1 if not grids else (grids[0] + 1) * (codes.max() + 2) + codes + 1
        joint = np.where((codes < 0) | (grids[0] < 0 if grids else False), 0, joint)
        seen = np.unique(joint[train])
        grids.insert(0, pd.Index(seen[seen > 0]).get_indexer(joint))
    return grids


def _codes(column: Column, train: np.ndarray) -> np.ndarray:
    if isinstance(column, Labels):
        values = np.where(column.codes < 0, np.nan, column.codes)
    else:
        values = column
    known = values[train][~np.isnan(values[train])]
    distinct = np.unique(known)
    if len(distinct) <= _MAX_CELLS_PER_COLUMN or isinstance(column, Labels):
        return np.asarray(pd.Index(distinct).get_indexer(values))
    edges = np.quantile(known, np.linspace(0, 1, 21)[1:-1])
    return np.where(np.isnan(values), -1, np.digitize(values, edges))


def fill(values: np.ndarray, train: np.ndarray, grids: list[np.ndarray]) -> np.ndarray:
    """The column without gaps. A feature that no training row has becomes 0."""
    gaps = np.flatnonzero(np.isnan(values))
    if not len(gaps):
        return values
    known = train[~np.isnan(values[train])]
    filled = values.copy()
    for cells in grids:
        medians = pd.Series(values[known]).groupby(cells[known]).median().drop(-1, errors="ignore")
        filled[gaps] = medians.reindex(cells[gaps]).to_numpy()
        gaps = gaps[np.isnan(filled[gaps])]
    filled[gaps] = np.median(values[known]) if len(known) else 0.0
    return filled
