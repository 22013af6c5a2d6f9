"""The manual's examples run."""

import re

import pytest

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, cli, tmp_path, monkeypatch):
    """A page's blocks share one namespace and one folder, in which its commands run too."""
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "manual"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), scope)
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("mixwell "):
            result = cli(line.removeprefix("mixwell "))
            assert result.status == 0, (line, result.err)


def test_the_readme_shows_the_real_output(cli):
    command = blocks(PAGES[0], "sh")[0].split("bin/mixwell ")[1]
    assert cli(command).out == blocks(PAGES[0], "text")[0]


def test_ci_runs_the_readme_test_command():
    assert blocks(PAGES[0], "sh")[1].strip() in (ROOT / ".ci/run").read_text()
