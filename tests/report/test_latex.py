"""The LaTeX of a proof compiles, whatever the vertices are called."""

import shutil
import subprocess

import networkx as nx
import pytest

import mixwell
from mixwell.report import latex


def latex_of(names, **options):
    walk = mixwell.create("walk", graph=nx.path_graph(names), lazy="1/2")
    return mixwell.to_latex(mixwell.prove(walk, **options))


def test_a_tiny_number_is_a_power_of_ten():
    assert r"6.00000 \times 10^{-9}" in latex._formula("k = 6.00000E-9")


def test_each_letter_is_set_in_a_font_that_has_it():
    text = latex_of(["Wałęsa", "Ж", "ʞ"])
    assert r"\Latin{\k{e}}" in text
    assert r"\Cyrillic{{\CYRZH}}{{[U+0416]}}" in text
    assert "[U+029E]" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_it_compiles(tmp_path):
    (tmp_path / "proof.tex").write_text(latex_of(["Wałęsa", "Марков", "Erdős", "Þór 日"]))
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "proof.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout
