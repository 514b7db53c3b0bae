"""The CVD study's network: an LSTM over visit history, joined with the static features."""

import copy
import math
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from auditgen.errors import import_extra
from auditgen.models.base import Fitted, Learner, Settings, Training
from auditgen.models.encoding import Design, dense

if TYPE_CHECKING:
    import torch
else:
    torch = import_extra("torch", "lstm")

# The best epoch is chosen on people held out of the training rows, so that validation rows
# serve the threshold alone.
_HELD_OUT = 0.15
_AUXILIARY_WEIGHT = 0.5
_PREDICTION_BATCH = 8192
# PyTorch initializes layers from one global generator, which parallel fits must not share.
_INITIALIZING = Lock()


class Network(torch.nn.Module):
    def __init__(self, measures: int, static: int, settings: Settings, log_odds: float) -> None:
        super().__init__()
        units, width = settings["units"], settings["dense_units"]
        self.recurrent = torch.nn.LSTM(measures, units, batch_first=True)
        self.auxiliary = torch.nn.Linear(units, 1)
        # With only eight units a layer, plain ReLUs die on small cohorts.
        self.head = torch.nn.Sequential(
            torch.nn.Linear(units + static, width),
            torch.nn.ELU(),
            torch.nn.Linear(width, width),
            torch.nn.ELU(),
            torch.nn.Linear(width, 1),
        )
        for output in (self.auxiliary, self.head[-1]):
            torch.nn.init.constant_(output.bias, log_odds)

    def forward(self, visits: torch.Tensor, static: torch.Tensor) -> tuple[torch.Tensor, ...]:
        state = self.recurrent(visits)[1][0][0]
        return self.head(torch.cat([state, static], 1))[:, 0], self.auxiliary(state)[:, 0]


class Lstm(Learner):
    cost = 20.0
    dense_input = True

    def fit(self, training: Training, settings: Settings) -> Fitted:
        torch.set_num_threads(1)
        design = training.design
        visits = torch.from_numpy(design.derived("visits", lambda: visit_sequences(design)))
        network = _train(training, visits[design.rows], settings)

        def predict_from(rows: np.ndarray, static: np.ndarray) -> np.ndarray:
            return torch.sigmoid(_log_odds(network, visits[rows], torch.from_numpy(static))).numpy()

        return Fitted(
            lambda rows: predict_from(rows, dense(design.matrix[rows])),
            predict_shuffled=lambda rows, *swap: predict_from(rows, design.shuffled(rows, *swap)),
        )


def visit_sequences(design: Design) -> np.ndarray:
    """Each period's standardized measures, carried forward, and whether each was observed."""
    history = design.dataset.history
    assert history is not None
    observed = ~np.isnan(history)
    values = history.copy()
    for step in range(1, values.shape[1]):
        np.copyto(values[:, step], values[:, step - 1], where=~observed[:, step])
    for measure in range(values.shape[2]):
        seen = history[design.rows, :, measure][observed[design.rows, :, measure]]
        median, spread = (np.median(seen), seen.std() or 1) if len(seen) else (np.nan, 1)
        values[:, :, measure] = (values[:, :, measure] - median) / spread
    return np.concatenate([np.nan_to_num(values), observed], 2, dtype=np.float32)


def _log_odds(network: Network, visits: torch.Tensor, static: torch.Tensor) -> torch.Tensor:
    with torch.no_grad():
        batches = zip(visits.split(_PREDICTION_BATCH), static.split(_PREDICTION_BATCH), strict=True)
        return torch.cat([network(*batch)[0] for batch in batches])


def _train(training: Training, visits: torch.Tensor, settings: Settings) -> Network:
    design = training.design
    static = torch.from_numpy(dense(design.training))
    case = torch.from_numpy(training.case.astype(np.float32))
    weight = torch.from_numpy((training.weight / training.weight.mean()).astype(np.float32))
    person = np.unique(design.dataset.person[design.rows], return_inverse=True)[1]
    ranks = np.random.default_rng(training.seed).permutation(person.max() + 1)
    held = torch.from_numpy(ranks[person] < math.ceil(_HELD_OUT * len(ranks)))
    learning = torch.nonzero(~held)[:, 0]
    rate = float(np.average(training.case, weights=training.weight))
    with _INITIALIZING, torch.random.fork_rng(devices=[]):
        torch.manual_seed(training.seed)
        network = Network(visits.shape[2], static.shape[1], settings, math.log(rate / (1 - rate)))
    random = torch.Generator().manual_seed(training.seed)
    optimizer = torch.optim.RMSprop(
        network.parameters(), settings["learning_rate"], alpha=0.9, foreach=True
    )
    loss = torch.nn.functional.binary_cross_entropy_with_logits
    keep = 1 - settings["dropout"]
    best, best_loss, best_epoch = network, math.inf, 0
    for epoch in range(settings["epochs"]):
        shuffled = learning[torch.randperm(len(learning), generator=random)]
        for batch in shuffled.split(settings["batch_size"]):
            training.check_cancelled()
            kept = torch.rand(len(batch), 1, visits.shape[2], generator=random) < keep
            main, auxiliary = network(visits[batch] * kept / keep, static[batch])
            targets = case[batch], weight[batch]
            optimizer.zero_grad()
            (loss(main, *targets) + _AUXILIARY_WEIGHT * loss(auxiliary, *targets)).backward()
            optimizer.step()
        held_loss = loss(_log_odds(network, visits[held], static[held]), case[held], weight[held])
        if float(held_loss) < best_loss:
            best, best_loss, best_epoch = copy.deepcopy(network), float(held_loss), epoch
        elif epoch - best_epoch >= settings["patience"]:
            break
    return best
