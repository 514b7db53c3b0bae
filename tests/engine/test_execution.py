import signal
import threading

import pytest
import xgboost

from auditgen import run_audit
from auditgen.engine.execution import in_threads
from tests.engine.running import study
from tests.helpers import cohort


@pytest.mark.parametrize(("kind", "step"), [("random_forest", "boost"), ("xgboost", "update")])
def test_ctrl_c_ends_a_fit_at_its_next_tree_and_starts_no_other(kind, step, monkeypatch):
    real, workers, stopped = getattr(xgboost.Booster, step), [], threading.Event()

    def interrupted_at_the_third(*arguments, **options):
        workers.append(threading.current_thread())
        if len(workers) == 3:
            signal.raise_signal(signal.SIGINT)
            stopped.wait(60)
        real(*arguments, **options)

    monkeypatch.setattr(xgboost.Booster, step, interrupted_at_the_third)
    model = {"name": "Trees", "type": kind, "params": {"n_estimators": 200}}
    # A test runner started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            spec = study(models=[model], evaluation={"splits": 4})
            run_audit(spec, cohort(300), jobs=1, cache=False)
    finally:
        signal.signal(signal.SIGINT, previous)
        stopped.set()
    workers[0].join()
    assert len(workers) == 3


def test_results_come_with_their_positions():
    assert dict(in_threads(str.upper, "abc", 2)) == {0: "A", 1: "B", 2: "C"}


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda number: 1 / number, [1, 0, 2], 2))


def test_progress_counts_each_fit():
    calls = []
    spec = study(evaluation={"splits": 3})
    run_audit(spec, cohort(300), cache=False, progress=lambda *call: calls.append(call))
    assert [call[1:] for call in calls if call[0] == "Fitting"] == [(n, 3) for n in range(4)]
