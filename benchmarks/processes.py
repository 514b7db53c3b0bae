"""Measures the wall time and peak memory of a command and all its children."""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

AUDITGEN = (sys.executable, "-m", "auditgen")
SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Usage:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def measure(*command: str | Path) -> Usage:
    """Memory is the largest sampled sum of resident sizes, so shared pages count repeatedly."""
    with tempfile.TemporaryFile() as log, ThreadPoolExecutor(1) as sampler:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        peak = sampler.submit(_peak_bytes, process, psutil.Process(process.pid))
        status = process.wait()
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            output = log.read().decode(errors="replace")
            sys.exit(f"{' '.join(map(str, command))} exited with {status}:\n{output}")
        return Usage(seconds, peak.result() / 1e9)


def _peak_bytes(process: subprocess.Popen[bytes], root: psutil.Process) -> int:
    peak = 0
    while process.returncode is None:
        # A process may end between being listed and being read.
        with suppress(psutil.NoSuchProcess):
            tree = [root, *root.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in tree))
        time.sleep(SAMPLE_SECONDS)
    return peak
