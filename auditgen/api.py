"""The Python API: run an audit, and write its report."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from threadpoolctl import threadpool_limits

from auditgen.analysis.assemble import analyze
from auditgen.analysis.provenance import presentation, provenance
from auditgen.engine.execution import Progress, available_cores
from auditgen.engine.plan import Plan, make_plan
from auditgen.engine.run import run_plan
from auditgen.errors import InputError, Problems
from auditgen.report.output import write_report
from auditgen.report.templating import check_templates
from auditgen.results import Results
from auditgen.spec.audit import Spec
from auditgen.spec.loader import SpecSource, read_spec

__all__ = ["check_audit", "run_audit", "write_report"]
Data: TypeAlias = pd.DataFrame | str | PathLike[str] | None


def check_audit(spec: Spec | SpecSource, data: Data = None, *, trust_pickle: bool = False) -> Plan:
    """Check a spec against its data, fitting nothing. Raises `InputError` with every problem."""
    problems = Problems()
    if not isinstance(spec, Spec):
        spec = read_spec(spec, problems)
    try:
        check_templates(presentation(spec))
    except InputError as error:
        problems.found += error.problems
    source = data if data is None or isinstance(data, pd.DataFrame) else Path(data)
    return make_plan(spec, source, trust_pickle, problems)


def run_audit(
    spec: Spec | SpecSource,
    data: Data = None,
    *,
    jobs: int | None = None,
    cache: bool = True,
    scheduler: str | None = None,
    trust_pickle: bool = False,
    progress: Progress = lambda stage, done, total: None,
) -> Results:
    """Run the audit that a spec describes.

    `spec` is a loaded spec, a path or a dict. `data`, a DataFrame or a path, replaces `data.path`.
    `progress` is called with a stage's name, its steps done, and its steps in all.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"`jobs` is {jobs}. Give 1 or more, or leave it out to use every core.")
    plan = check_audit(spec, data, trust_pickle=trust_pickle)
    return run_plan_to_results(plan, data is not None, jobs, cache, scheduler, progress)


def run_plan_to_results(
    plan: Plan,
    data_replaced: bool,
    jobs: int | None,
    cache: bool,
    scheduler: str | None,
    progress: Progress,
) -> Results:
    jobs = jobs or available_cores()
    run = run_plan(plan, jobs=jobs, scheduler=scheduler, use_cache=cache, progress=progress)
    origin, looks = provenance(plan, data_replaced), presentation(plan.spec)
    # Sums split over threads would differ in their last digits from one machine to the next.
    with threadpool_limits(1):
        return analyze(plan, run, origin, looks, jobs, progress)
