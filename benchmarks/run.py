"""Times auditgen and its peer as whole processes, one after the other, and prints Markdown rows.

Needs the `dev` extra, and an otherwise idle machine. To give the peers their own environment:

    python -m venv PEERS && PEERS/bin/pip install -r benchmarks/peers/requirements.txt
    python benchmarks/run.py study-2 scores --peer-python PEERS/bin/python
"""

import argparse
import os
import platform
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from cohort import STUDY_ROWS, write_csv
from processes import AUDITGEN, Usage, measure
from ruamel.yaml import YAML

from auditgen.api import check_audit

HERE = Path(__file__).parent
AUROC_TOLERANCE = 0.005
STARTUP_REPEATS = 5


class Row(NamedTuple):
    size: str
    auditgen: str
    compared_with: str
    result: str
    target: str
    met: bool


@dataclass(frozen=True)
class Bench:
    """One workload's scratch folder, and the command line's options."""

    folder: Path
    peer_python: str
    scale: float
    splits: int | None

    @property
    def data(self) -> Path:
        return self.folder / "simulated.csv"

    @property
    def report(self) -> Path:
        return self.folder / "report"

    def simulate(self, rows: int, *, scores: bool) -> str:
        rows = round(rows * self.scale)
        write_csv(self.data, rows, scores=scores)
        return f"{rows:,} rows"

    def audit(self, spec_name: str, *, splits: int | None = None, csv_only: bool = True) -> Usage:
        yaml = YAML()
        spec = yaml.load(HERE / "specs" / spec_name)
        if splits:
            spec["evaluation"]["splits"] = splits
        path = self.folder / spec_name
        yaml.dump(spec, path)
        options = ["--no-cache", "--quiet", *(["--formats", "csv"] if csv_only else [])]
        return measure(*AUDITGEN, "report", path, "--out", self.report, *options)

    def save_splits(self, spec_name: str) -> Path:
        """For the peer: on other splits, chance alone moves AUROC by more than the tolerance."""
        plan = check_audit(self.folder / spec_name)
        [splits] = plan.workspace.splits.values()
        marks = np.zeros((len(splits), len(plan.dataset)), np.int8)
        for line, split in zip(marks, splits, strict=True):
            line[split.validation], line[split.test] = 1, 2
        np.save(self.folder / "splits.npy", marks)
        return self.folder / "splits.npy"

    def peer(self, script: str, *arguments: str | Path) -> Usage:
        return measure(self.peer_python, HERE / "peers" / script, self.data, *arguments)


def auroc_differences(metrics_file: Path, peer_file: Path) -> pd.Series:
    """Ours minus the peer's, for each model's mean over its arms."""
    metrics = pd.read_csv(metrics_file, low_memory=False)
    overall = metrics[
        metrics["metric"].eq("auroc") & metrics["attribute"].isna() & metrics["versus_model"].isna()
    ]
    theirs = pd.read_csv(peer_file).groupby("model")["auroc"].mean()
    return overall.groupby("model")["value"].mean() - theirs


def study(bench: Bench, *, rows: int, splits: int, speedup: int, tuned: bool = False) -> Row:
    splits = bench.splits or splits
    size = bench.simulate(rows, scores=False)
    spec_name = "tuned.yaml" if tuned else "study.yaml"
    ours = bench.audit(spec_name, splits=splits)
    peer_file = bench.folder / "peer.csv"
    peer = bench.peer(
        "study.py", peer_file, bench.save_splits(spec_name), *(["--tune"] if tuned else [])
    )
    differences = auroc_differences(bench.report / "metrics.csv", peer_file)
    listed = ", ".join(f"{model} {difference:+.4f}" for model, difference in differences.items())
    ratio = peer.seconds / ours.seconds
    return Row(
        f"{size}, {splits} splits",
        str(ours),
        f"usual script: {peer}",
        f"{ratio:.1f}× as fast; AUROC {listed}",
        f"{speedup}×; AUROC at most {AUROC_TOLERANCE} lower",
        ratio >= speedup and bool(differences.ge(-AUROC_TOLERANCE).all()),
    )


def scores(bench: Bench) -> Row:
    size = bench.simulate(1_000_000, scores=True)
    ours, peer = bench.audit("scores.yaml"), bench.peer("rates.py")
    ratio = peer.seconds / ours.seconds
    met = ratio >= 10 and ours.gigabytes < peer.gigabytes
    result = f"{ratio:.1f}× as fast"
    return Row(size, str(ours), f"Fairlearn: {peer}", result, "10×, in less memory", met)


def whole_report(bench: Bench) -> Row:
    size = bench.simulate(100_000, scores=True)
    ours, peer = bench.audit("scores.yaml", csv_only=False), bench.peer("rates.py")
    ratio = peer.seconds / ours.seconds
    result = f"{ratio:.2f}× as fast"
    return Row(size, str(ours), f"Fairlearn: {peer}", result, "1×, PDF included", ratio >= 1)


def many_scores(bench: Bench) -> Row:
    base_size = bench.simulate(1_000_000, scores=True)
    base = bench.audit("scores.yaml")
    size = bench.simulate(10_000_000, scores=True)
    ours = bench.audit("scores.yaml")
    growth = ours.seconds / base.seconds
    return Row(
        size,
        str(ours),
        f"{base_size}: {base}",
        f"{growth:.1f}× the time",
        "at most 12× the time, under 3 GB",
        growth <= 12 and ours.gigabytes < 3,
    )


def large_study(bench: Bench) -> Row:
    splits = bench.splits or 10
    size = bench.simulate(1_000_000, scores=False)
    ours = bench.audit("study.yaml", splits=splits)
    return Row(f"{size}, {splits} splits", str(ours), "", "", "under 6 GB", ours.gigabytes < 6)


def startup(_: Bench) -> Row:
    def median_seconds(*command: str) -> float:
        return statistics.median(measure(*command).seconds for _ in range(STARTUP_REPEATS))

    seconds = {name: median_seconds(*AUDITGEN, name) for name in ("--help", "schema")}
    return Row(
        f"median of {STARTUP_REPEATS}",
        ", ".join(f"`{name}` {taken:.2f} s" for name, taken in seconds.items()),
        f"bare Python: {median_seconds(sys.executable, '-c', 'pass'):.2f} s",
        "",
        "about 0.3 s",
        round(max(seconds.values()), 1) <= 0.3,
    )


WORKLOADS: dict[str, Callable[[Bench], Row]] = {
    "study-2": lambda bench: study(bench, rows=STUDY_ROWS, splits=2, speedup=3),
    "study-10": lambda bench: study(bench, rows=STUDY_ROWS, splits=10, speedup=4),
    "tuned": lambda bench: study(bench, rows=30_000, splits=2, speedup=3, tuned=True),
    "scores": scores,
    "report": whole_report,
    "scores-10m": many_scores,
    "study-1m": large_study,
    "startup": startup,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "workloads", nargs="+", choices=WORKLOADS, metavar="WORKLOAD", help=", ".join(WORKLOADS)
    )
    parser.add_argument("--peer-python", default=sys.executable, help="the peers' interpreter")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the rows, for a trial")
    parser.add_argument("--splits", type=int, help="replaces a study's splits, for a trial")
    arguments = parser.parse_args()
    as_defined = arguments.scale == 1 and not arguments.splits

    memory = psutil.virtual_memory().total / 1e9
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB\n")
    print("| Workload | Size | auditgen | Compared with | Result | Target | Met |")
    print("|---|---|---|---|---|---|---|", flush=True)
    for name in arguments.workloads:
        with TemporaryDirectory() as folder:
            bench = Bench(Path(folder), arguments.peer_python, arguments.scale, arguments.splits)
            *cells, met = WORKLOADS[name](bench)
        verdict = ("yes" if met else "no") if as_defined else "trial only"
        print("|", " | ".join(map(str, [name, *cells, verdict])), "|", flush=True)


if __name__ == "__main__":
    main()
