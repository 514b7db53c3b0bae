"""What is needed to repeat an audit, without anything that is private to a machine or a person."""

import base64
import hashlib
import json
import platform
import shlex
from datetime import date
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from auditgen.engine.cache import LIBRARIES, installed_versions
from auditgen.engine.plan import Plan
from auditgen.errors import InputError
from auditgen.models.runtimes import PICKLES
from auditgen.results import Presentation, Provenance
from auditgen.spec.audit import Spec
from auditgen.text import name_key
from auditgen.version import VERSION

_LOGOS = {".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}
_MAX_TEMPLATE_BYTES = 2_000_000
WITHHELD = "(withheld)"


def public_spec(spec: Spec) -> dict[str, Any]:
    """The spec as it was given, less its comments, absolute paths and ids."""
    id_key = name_key(spec.data.id or "")

    def cleaned(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            by_column = key in ("include", "where", "recode", "missing")
            return {
                k: WITHHELD if by_column and name_key(k) == id_key else cleaned(v, k)
                for k, v in value.items()
            }
        if isinstance(value, list):
            return [cleaned(item) for item in value]
        if isinstance(value, str) and key in ("path", "templates"):
            anchored = PureWindowsPath(value).anchor or PurePosixPath(value).anchor
            # A path that climbs to the root and down again is absolute in all but form.
            return PureWindowsPath(value).name if anchored or value.count("..") > 1 else value
        return value

    return dict(cleaned(spec.model_dump(mode="json", exclude_unset=True)))


def spec_hash(spec: Spec) -> str:
    return spec.origin.sha256 or hashlib.sha256(json.dumps(public_spec(spec)).encode()).hexdigest()


def provenance(plan: Plan, data_replaced: bool) -> Provenance:
    spec = plan.spec
    with_lstm = plan.dataset.history is not None
    libraries = tuple(name for name in LIBRARIES if name != "torch" or with_lstm)
    name = spec.origin.name if spec.origin.sha256 else "spec.yaml"
    words = ["auditgen", "report", name]
    if data_replaced:
        source = plan.dataset.internal.source
        words += ["--data", source if "." in source else "DATA"]
    if any(m.type == "saved" and m.path.lower().endswith(PICKLES) for m in spec.models):
        words.append("--trust-pickle")
    return Provenance(
        created=date.today().isoformat(),
        versions={
            "auditgen": VERSION,
            "python": platform.python_version(),
            **installed_versions(libraries),
        },
        command=shlex.join(words),
        spec_name=name,
        spec_sha256=spec_hash(spec),
        file_sha256=plan.dataset.file_hashes,
        spec=public_spec(spec),
    )


def presentation(spec: Spec) -> Presentation:
    """The organization's templates travel with the results, so `render` gives the same report."""
    result = Presentation(
        frameworks=list(dict.fromkeys(spec.report.frameworks)), page_size=spec.report.page_size
    )
    if spec.report.templates is None:
        return result
    place, folder = spec.place("report", "templates"), spec.origin.locate(spec.report.templates)
    if not folder.is_dir():
        raise InputError(f"{place}: there is no folder {folder}. Check the path.")
    for path in sorted([*folder.glob("*"), *folder.glob("sections/*")]):
        name, suffix = path.relative_to(folder).as_posix(), path.suffix.lower()
        is_logo = path.stem.lower() == "logo" and suffix in _LOGOS
        if not (is_logo or suffix in (".j2", ".css", ".html")):
            continue
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _MAX_TEMPLATE_BYTES:
            raise InputError(f"{place}: {name} must be a plain file of at most 2 MB.")
        if is_logo:
            result.logo = (
                f"data:{_LOGOS[suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}"
            )
            continue
        try:
            result.templates[name] = path.read_text("utf-8-sig")
        except UnicodeError:
            raise InputError(f"{place}: {name} is not UTF-8 text. Save it as UTF-8.") from None
    return result
