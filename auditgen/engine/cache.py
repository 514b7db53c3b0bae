"""Stores each task's result under a hash of everything that determines it.

Entries hold row-level predictions, so they live in the user's own cache folder, readable by
them alone. They are plain arrays: loading one runs no code.
"""

import hashlib
import io
import json
import logging
import os
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from auditgen.engine.tasks import Arrays
from auditgen.errors import InputError

DEFAULT_MAX_MEGABYTES = 2000
_FITTING_CODE = ("engine", "models", "mitigations", "stats", "data")
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "xgboost", "xgboost-cpu", "torch")
_ABANDONED_AFTER_SECONDS = 3600
log = logging.getLogger("auditgen")


def installed_versions(names: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for name in names:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


@cache
def source_digest() -> str:
    """Changes with any line of the code that fits models."""
    root = Path(__file__).parents[1]
    files = sorted(file for package in _FITTING_CODE for file in (root / package).glob("*.py"))
    return hashlib.sha256("".join(f.read_text("utf-8") for f in files).encode()).hexdigest()


@cache
def _environment() -> list[Any]:
    return [source_digest(), sys.version_info[:2], installed_versions(_LIBRARIES)]


def key_of(identity: list[Any]) -> str:
    return hashlib.sha256(
        json.dumps([_environment(), identity], sort_keys=True).encode()
    ).hexdigest()


class FitCache:
    def __init__(self) -> None:
        base = os.environ.get("AUDITGEN_CACHE_DIR") or user_cache_path("auditgen", appauthor=False)
        self.folder = Path(base) / "fits"
        megabytes = os.environ.get("AUDITGEN_CACHE_MB", str(DEFAULT_MAX_MEGABYTES))
        if not megabytes.isdecimal():
            raise InputError(f"AUDITGEN_CACHE_MB is {megabytes!r}. Set it to a whole number.")
        self.max_bytes = int(megabytes) * 10**6
        self._writable = True
        self._written = 0

    def load(self, key: str) -> Arrays | None:
        path = self.folder / f"{key}.fit"
        try:
            content = path.read_bytes()
        except OSError:
            return None
        if content[:32] == _checksum(key, content[32:]):
            with suppress(OSError):
                path.touch()  # The least recently used go first; a read-only cache still answers.
            with (
                suppress(ValueError),
                np.load(io.BytesIO(content[32:]), allow_pickle=False) as arrays,
            ):
                return dict(arrays)
        log.warning("A damaged cache entry is being computed again.")
        return None

    def store(self, key: str, arrays: Arrays) -> None:
        if not self._writable:
            return
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)  # type: ignore[arg-type]
        try:
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            # Another run sees either the whole entry or none.
            with NamedTemporaryFile(dir=self.folder, suffix=".part", delete=False) as file:
                self._written += file.write(_checksum(key, buffer.getvalue()) + buffer.getvalue())
            Path(file.name).replace(self.folder / f"{key}.fit")
        except OSError as error:
            self._writable = False
            log.warning(
                "The cache in %s cannot be written (%s). Going on without it.",
                self.folder,
                error.strerror,
            )
        if self._written > self.max_bytes / 10:
            self.trim()

    def trim(self) -> None:
        """Removes the least recently used entries that are past the cap."""
        self._written = 0
        entries = []
        for path in self._files():
            with suppress(FileNotFoundError):  # Another run may trim at the same time.
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        total = 0
        for used, size, path in sorted(entries, reverse=True):
            total += size
            abandoned = time.time() - used > _ABANDONED_AFTER_SECONDS
            if total > self.max_bytes if path.suffix == ".fit" else abandoned:
                with suppress(FileNotFoundError, PermissionError):  # Windows: open in another run.
                    path.unlink()

    def clear(self) -> int:
        files = self._files()
        for path in files:
            path.unlink(missing_ok=True)
        return len(files)

    def _files(self) -> list[Path]:
        return [*self.folder.glob("*.fit"), *self.folder.glob("*.part")]


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()
