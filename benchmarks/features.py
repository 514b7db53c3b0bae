"""Times each feature, small and at ten times the rows, and prints a Markdown table.

Needs the `dev` and `lstm` extras. Making the data is not timed. A case is a whole audit that leans
on one feature, so compare a reader with `dataframe`, and a method with `baseline`.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat
from cohort import simulate_cohort, simulate_scores
from processes import AUDITGEN, measure
from ruamel.yaml import YAML

import auditgen

Spec = dict[str, Any]
# Prepares its input from a number of rows and a scratch folder, and returns what is to be timed.
Case = Callable[[int, Path], Callable[[], object]]

SPECS = Path(__file__).parent / "specs"
WARM_UP_ROWS = 1_000
WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "csv.gz": lambda table, path: table.to_csv(path, index=False),
    "tsv": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "parquet": lambda table, path: table.to_parquet(path),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "dta": lambda table, path: table.to_stata(path, write_index=False),
    "sav": lambda table, path: pyreadstat.write_sav(table, str(path)),
    "xpt": lambda table, path: pyreadstat.write_xport(table, str(path)),
}


def read_spec(name: str, **changes: Any) -> Spec:
    return YAML(typ="safe").load(SPECS / name) | changes


def one_fit_spec(**changes: Any) -> Spec:
    one_fit = {
        "models": [{"name": "LR", "type": "logistic_regression"}],
        "mitigations": [],
        "evaluation": {"splits": 1},
    }
    return read_spec("study.yaml", **(one_fit | changes))


def audit(spec: Spec, data: pd.DataFrame | None = None) -> Callable[[], Any]:
    return lambda: auditgen.run_audit(auditgen.load_spec(spec), data=data, cache=False)


def dataframe(rows: int, _: Path) -> Callable[[], object]:
    return audit(read_spec("scores.yaml"), simulate_scores(rows))


def reader(suffix: str, rows: int, folder: Path) -> Callable[[], object]:
    path = folder / f"simulated.{suffix}"
    WRITERS[suffix](simulate_scores(rows), path)
    return audit(read_spec("scores.yaml", data={"path": str(path)}))


def one_fit(rows: int, _: Path, **changes: Any) -> Callable[[], object]:
    return audit(one_fit_spec(**changes), simulate_cohort(rows))


def mitigated(**mitigation: str) -> Case:
    return partial(one_fit, mitigations=[{**mitigation, "targets": ["sex"]}])


def lstm(rows: int, folder: Path) -> Callable[[], object]:
    people = simulate_cohort(rows).assign(person=np.arange(rows))
    rng = np.random.default_rng(0)
    visits = people.loc[people.index.repeat(7), ["person", "lab_0", "lab_1", "lab_2"]]
    path = folder / "visits.parquet"
    visits.assign(days=-rng.integers(0, 7 * 365, len(visits))).to_parquet(path, index=False)
    history = {"path": str(path), "time": "days", "step": 365, "steps": 7}
    # With patience as long as the training, both sizes run the same number of epochs.
    model = {"name": "LSTM", "type": "lstm", "params": {"epochs": 10, "patience": 10}}
    return audit(one_fit_spec(data={"id": "person", "history": history}, models=[model]), people)


def fifty_groups(rows: int, _: Path) -> Callable[[], object]:
    sites = np.random.default_rng(0).choice([f"Site {number}" for number in range(50)], rows)
    groups = [{"column": "site", "privileged": "Site 0"}, {"column": "sex", "privileged": "Male"}]
    return audit(read_spec("scores.yaml", groups=groups), simulate_scores(rows).assign(site=sites))


def two_thousand_features(rows: int, _: Path) -> Callable[[], object]:
    models = [{"name": "LR", "type": "logistic_regression"}, {"name": "GBT", "type": "xgboost"}]
    return audit(one_fit_spec(models=models), simulate_cohort(rows, diagnoses=1_984))


def validate(rows: int, folder: Path) -> Callable[[], object]:
    path = folder / "simulated.csv"
    simulate_cohort(rows).to_csv(path, index=False)
    return lambda: measure(*AUDITGEN, "validate", SPECS / "study.yaml", "--data", path)


def render(rows: int, folder: Path) -> Callable[[], object]:
    auditgen.write_report(dataframe(rows, folder)(), folder / "first", formats=["json"])
    results = folder / "first" / "results.json"
    return lambda: measure(*AUDITGEN, "render", results, "--out", folder / "again")


def write_report(rows: int, folder: Path) -> Callable[[], object]:
    results = mitigated(type="reweighing")(rows, folder)()
    formats = ["html", "pdf", "json", "csv", "card"]
    return lambda: auditgen.write_report(results, folder / "report", formats=formats)


# Each case with its smaller number of rows.
CASES: dict[str, tuple[Case, int]] = {
    "dataframe": (dataframe, 10_000),
    **{suffix: (partial(reader, suffix), 10_000) for suffix in WRITERS},
    "baseline": (one_fit, 10_000),
    "smote": (mitigated(type="resample_proportion", method="smote"), 10_000),
    "prejudice-remover": (mitigated(type="prejudice_remover"), 10_000),
    "proxies": (partial(one_fit, analyses={"importance": False, "proxies": True}), 10_000),
    "lstm": (lstm, 2_000),
    "50-groups": (fifty_groups, 20_000),
    "2000-features": (two_thousand_features, 2_000),
    "validate": (validate, 10_000),
    "render": (render, 10_000),
    "write-report": (write_report, 10_000),
}
# These start a new process each time, and their imports are part of what a user waits for.
COMMANDS = ("validate", "render")


def seconds_taken(case: Case, rows: int) -> float:
    with TemporaryDirectory() as folder:
        work = case(rows, Path(folder))
        start = time.perf_counter()
        work()
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(CASES)}")
    names = parser.parse_args().names or list(CASES)
    if unknown := [name for name in names if name not in CASES]:
        parser.error(f"no case is named {unknown[0]}. Choose from {', '.join(CASES)}.")
    print("| Case | Rows | Seconds | At ten times the rows | Growth |\n|---|--:|--:|--:|--:|")
    for name in names:
        case, rows = CASES[name]
        if name not in COMMANDS:
            # Otherwise first-use imports would slow the small run and flatter the growth.
            seconds_taken(case, WARM_UP_ROWS)
        small, large = seconds_taken(case, rows), seconds_taken(case, 10 * rows)
        growth = f"{large / small:.1f}×"
        print(f"| {name} | {rows:,} | {small:.2f} | {large:.2f} | {growth} |", flush=True)


if __name__ == "__main__":
    main()
