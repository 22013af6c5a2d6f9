"""Runs the manual's pages, and works out the parts of them that are not written by hand.

`python tests/manual.py [PAGE …]` rewrites those parts and the pictures, and test_docs.py fails
where they are stale. CONTRIBUTING.md describes the comments that mark them.
"""

import ast
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import manual_tables
from mixwell.cli import main
from mixwell.io.readers import installed_readers
from mixwell.registry import installed
from support import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
PART = re.compile(
    r"^<!-- table: (?P<table>[^\n]*) -->\n.*?^<!-- end -->\n"
    r"|^(?:<!-- (?P<mark>file|output|fails)(?:: (?P<detail>[^\n]*))? -->\n)?"
    r"```(?P<language>\w*)\n(?P<body>.*?)^```\n",
    re.M | re.S,
)


class Reader:
    """Follows one page in the current folder. Its blocks share that folder and one namespace."""

    def __init__(self, page):
        self.page, self.scope, self.printed = page, {"__name__": "manual"}, ""
        self.packages = []

    def current_text(self):
        try:
            return PART.sub(self.current_part, self.page.read_text(encoding="utf-8"))
        finally:
            sys.path[:] = [entry for entry in sys.path if entry not in self.packages]
            if self.packages:
                installed.cache_clear()
                installed_readers.cache_clear()

    def current_part(self, part):
        if table := part["table"]:
            return f"<!-- table: {table} -->\n\n{manual_tables.table(table)}\n<!-- end -->\n"
        body, mark, detail = part["body"], part["mark"], part["detail"]
        if mark == "output":
            body = first_lines(self.printed, int(detail) if detail else None)
        elif mark == "file":
            body = self.included(*detail.split(":"))
        elif part["language"] == "python":
            self.run_python(body)
        elif part["language"] == "sh":
            self.printed = "".join(self.run_line(line, mark) for line in body.splitlines())
        return part.string[part.start() : part.start("body")] + body + "```\n"

    def included(self, name, definition=None):
        """A file of docs/examples, or one that the page has made. A lone script is also run."""
        path = DOCS / name if name.startswith("examples/") else Path(name)
        text = path.read_text(encoding="utf-8")
        if path.parent == DOCS / "examples":
            shutil.copy(path, ".")
            self.run_python(text)
        if definition is None:
            return text
        node = next(one for one in ast.parse(text).body if getattr(one, "name", "") == definition)
        first = min(one.lineno for one in [node, *node.decorator_list])
        return "".join(text.splitlines(keepends=True)[first - 1 : node.end_lineno])

    def run_python(self, code):
        with redirect_stdout(io.StringIO()) as out:
            exec(compile(code, self.page.name, "exec"), self.scope)
        self.printed = out.getvalue()

    def run_line(self, line, mark):
        # test_processes.py runs a cluster.
        if "--scheduler" in line:
            return ""
        # The README's first command ends a line that installs mixwell.
        match shlex.split(line.rpartition(".venv/bin/")[2], comments=True):
            case ["mixwell", *words]:
                with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
                    status = main(words)
                assert status == int(mark == "fails"), (line, out.getvalue(), err.getvalue())
                return out.getvalue()
            case ["pip", "install", *_, folder]:
                self.install(folder.removesuffix("[test]"))
            case ["pytest", folder]:
                return self.run_tests(folder)
        return ""

    def install(self, folder):
        """Makes a plugin's entry points visible, with no network. .ci/installs uses pip itself."""
        root = ROOT / folder if folder.startswith("docs/") else Path(folder).resolve()
        project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        name, version = project["name"], project["version"]
        record = Path("installed", f"{name.replace('-', '_')}-{version}.dist-info").resolve()
        record.mkdir(parents=True)
        (record / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
        points = [f"{key} = {value}" for key, value in project["entry-points"]["mixwell"].items()]
        (record / "entry_points.txt").write_text("\n".join(["[mixwell]", *points]))
        self.packages += [str(record.parent), str(root / "src")]
        sys.path += self.packages[-2:]
        installed.cache_clear()
        installed_readers.cache_clear()

    def run_tests(self, folder):
        """What pytest prints, without its header, its progress and the time that it took."""
        command = [sys.executable, "-m", "pytest", "-o", "console_output_style=classic"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(self.packages)}
        ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout
        cases = re.findall(r"^tests/.*\n", ran.stdout, re.M)
        return "".join(cases) + re.search(r"= (\d+ passed.*) in ", ran.stdout)[1] + "\n"


def first_lines(text, most):
    lines = [f"{line.rstrip()}\n" for line in text.splitlines()]
    assert lines, "the block before this output printed nothing"
    return "".join(lines if most is None or len(lines) <= most else [*lines[:most], "…\n"])


def pictures_of(page):
    """Those that the page shows and must draw. The README borrows its own from the manual."""
    shown = re.findall(r"!\[[^\]]*\]\(([^)]+)\)", page.read_text(encoding="utf-8"))
    return [page.parent / name for name in shown if page.is_relative_to(DOCS)]


def rewrite(page):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        page.write_text(Reader(page).current_text(), encoding="utf-8")
        for picture in pictures_of(page):
            shutil.copy(picture.name, picture)


if __name__ == "__main__":
    for chosen in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        print(chosen.relative_to(ROOT), flush=True)
        rewrite(chosen)
