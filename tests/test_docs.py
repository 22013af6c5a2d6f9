"""The manual's examples run, what it shows is current, and its reference is complete."""

import re

import pytest

import mixwell
from manual import DOCS, PAGES, Reader, pictures_of
from manual_tables import API, parameters_of, public_names
from mixwell.catalog import SUMMARIES
from mixwell.components import flag
from support import ROOT

REFERENCE = DOCS / "reference"
PUBLIC = ["mixwell", *(f"mixwell.{name}" for name in re.findall(r"`([a-z]+)`", mixwell.__doc__))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_page_runs_and_is_current(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    remedy = f"run: python tests/manual.py {page.relative_to(ROOT)}"
    assert Reader(page).current_text() == page.read_text(encoding="utf-8"), remedy
    for picture in pictures_of(page):
        assert (tmp_path / picture.name).exists(), f"the page's code does not draw {picture.name}"
        assert picture.exists(), remedy


def test_stale_output_and_files_are_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = "```python\nprint(6 * 7)\n```\n<!-- output -->\n```text\n{}\n```\n"
    page += "<!-- file: sums.py:total -->\n```python\n{}\n```\n"
    (tmp_path / "sums.py").write_text("import math\n\ndef total(): ...\n")
    (tmp_path / "page.md").write_text(page.format(41, "pass"))
    assert Reader(tmp_path / "page.md").current_text() == page.format(42, "def total(): ...")


def test_ci_runs_the_readme_test_command():
    command = re.search(r".*pytest.*", PAGES[0].read_text(encoding="utf-8"))[0]
    assert command in (ROOT / ".ci/run").read_text()


def test_the_catalogue_is_complete():
    pages = "reference/chains.md", "reference/bounds.md", "how-to/sampling.md"
    text = "".join((DOCS / page).read_text("utf-8") for page in pages)
    bundled = mixwell.discover(only_bundled=True).entries
    assert [entry.name for entry in bundled if f"`{entry.name}" not in text] == []


@pytest.mark.parametrize("module", PUBLIC)
def test_every_public_name_is_in_the_reference_once(module):
    text = "".join(page.read_text("utf-8") for page in API.glob("*.md"))
    assert sorted(re.findall(rf'<a id="{module}\.(\w+)">', text)) == sorted(public_names(module))


def test_every_exported_module_counts_as_public():
    modules = set(mixwell.__all__) - set(public_names("mixwell"))
    assert {f"mixwell.{name}" for name in modules} <= set(PUBLIC)


def section(page, heading):
    text = (REFERENCE / page).read_text("utf-8")
    return "".join(part.partition("\n#")[0] for part in text.split(f"# {heading}\n")[1:])


def test_every_option_is_in_the_reference():
    for name in SUMMARIES:
        flags = {text for one in parameters_of(name) for text in one.opts if text[:2] == "--"}
        assert flags <= set(re.findall(r"--[\w-]+", section("options.md", name))), name
    for entry in mixwell.discover(only_bundled=True).entries:
        shown = re.findall(r"--[\w-]+", section("component-options.md", f"`{entry.name}`"))
        assert {flag(option.name) for option in entry.typeable_options} <= set(shown), entry.name
