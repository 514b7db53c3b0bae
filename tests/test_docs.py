"""Runs the manual's examples, and checks its links."""

import re
import shlex

import pytest
from ruamel.yaml import YAML

from auditgen.spec.audit import Spec
from tests.helpers import ROOT, cli, spec

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NAMED = re.compile(r"(?:#|<!--) (\S+\.(?:yaml|md))\b")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", ["tutorial.md", "model-cards.md", "python.md"])
def test_a_page_runs_from_top_to_bottom(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, text in blocks(ROOT / "docs" / name):
        if language == "python":
            exec(text, namespace)
        elif language == "sh":
            for line in text.splitlines():
                done = cli(*shlex.split(line, comments=True)[1:], cwd=tmp_path)
                assert done.returncode == (3 if "exit status 3" in line else 0), done.stderr
        else:
            (tmp_path / NAMED.match(text)[1]).write_text(text, encoding="utf-8")
    assert list(tmp_path.rglob("report.html"))


@pytest.mark.parametrize(
    "text", [text for page in PAGES for language, text in blocks(page) if language == "yaml"]
)
def test_every_yaml_example_fits_the_spec(text):
    example = YAML(typ="safe").load(text)
    assert Spec.model_validate(spec() | example).model_fields_set >= set(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs
