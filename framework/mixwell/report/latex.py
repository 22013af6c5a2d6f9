"""A proof as a LaTeX document, with its theorem, its table of cases and its references."""

from __future__ import annotations

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

from pylatexenc.latexencode import unicode_to_latex

from mixwell.errors import Declined
from mixwell.numbers import show
from mixwell.report.definitions import chain_defined, coupling_defined
from mixwell.report.sentences import printable, steps_text
from mixwell.report.views.arguments import argument
from mixwell.report.views.parts import Table
from mixwell.report.views.proofs import proof_scope

if TYPE_CHECKING:
    from mixwell.commands.proof import Proof

_OPENING = r"""\documentclass{article}
\usepackage{amsmath,amssymb,amsthm,array,longtable}
\newcommand\Cyrillic[2]{{\fontencoding{T2A}\selectfont#1}}
\newcommand\CodePoint[2]{#2}
\IfFileExists{t2aenc.def}{\usepackage[T2A,OT1]{fontenc}}{\let\Cyrillic\CodePoint}
\newcommand\Latin[1]{{\fontencoding{T1}\selectfont#1}}
\newtheorem{theorem}{Theorem}
\begin{document}
"""
_CLOSING = r"""\begin{thebibliography}{9}
\bibitem{bubley-dyer} R. Bubley and M. Dyer. Path coupling: a technique for proving rapid mixing in
Markov chains. In \emph{Proceedings of the 38th Annual Symposium on Foundations of Computer Science},
pages 223--231, 1997.
\end{thebibliography}
\end{document}
"""
_CYRILLIC = re.compile("[ЁЂЄ-ЋЎ-яёђє-ћў-џҐґ]")
_IN_T1_ONLY = re.compile('["«»‚„‹›ÐðÞþĄąĐđĘęĮįŊŋŲų]')
_IN_PLAIN_LATEX = re.compile("[ -~\xa0-ĥĨ-ķĹ-ľŁ-ňŌ-ťŨ-žΑ-Ωα-ω–—‘’“”…←-↔−∎∑∞∈∋≈≠≤≥]")
_IN_FORMULAS = {
    "Σ": r"\sum",
    "β": r"\beta ",
    "≤": r"\le ",
    "≥": r"\ge ",
    "−": "-",
    "×": r"\times ",
    "∋": r"\ni ",
    "⌊": r"\lfloor ",
    "⌋": r"\rfloor ",
    "max": r"\max",
    "exp": r"\exp",
}


def to_latex(proof: Proof) -> str:
    """A `proof`, with its theorem and its table of cases, as the text of a whole LaTeX document."""
    steps, cases = argument(proof, most_rows=10**6)
    if not steps:
        raise Declined(f"there is no proof to write: {proof.reason}")
    paragraphs = "\n\n".join(map(_prose, steps)).replace("(Bubley and Dyer)", r"\cite{bubley-dyer}")
    parts = [
        _OPENING,
        _environment("theorem", _theorem(proof)),
        _environment("proof", f"{coupling_defined(proof.facts)}\n\n{paragraphs}".lstrip()),
        _table(cases) if cases and cases.rows else "",
        _CLOSING,
    ]
    return "\n".join(parts)


def _environment(name: str, body: str) -> str:
    return f"\\begin{{{name}}}\n{body}\n\\end{{{name}}}\n"


def _theorem(proof: Proof) -> str:
    assert proof.eps is not None
    name = _text(proof_scope(proof, verified=False)[0]).replace("--", "-{}-")
    lines = [
        rf"Take the Markov chain \begin{{quote}}\raggedright\upshape\ttfamily {name}\end{{quote}}"
    ]
    if seal := (proof.certificate or {}).get("seal"):
        lines.append(chain_defined(seal))
        if rings := proof.facts.get("rings"):
            lines.append(_prose(f"It makes a step whenever a clock of rate ${show(rings)}$ rings."))
    lines += [_text(f"Note: {note}.") for note in proof.notes]
    when, length = (
        ("after $t$ steps", proof.steps) if proof.time is None else ("at time $t$", proof.time)
    )
    lines.append(
        f"Let $d(t)$ be its greatest total variation distance from its stationary law {when}."
    )
    if proof.condition:
        lines.append(_text(f"Suppose that {proof.condition}."))
    if length is None:
        most = proof.facts["max_degree"]
        graphs = f"every simple, unweighted graph with $n$ vertices and degrees of at most {most}"
        lines.append(_prose(f"Then on {graphs}, ${proof.formula}$."))
    else:
        lines.append(
            _prose(f"Then $d(t) ≤ {show(proof.eps)}$ for all $t ≥ {steps_text(length, up=True)}$.")
        )
    return "\n".join(lines)


def _text(words: str) -> str:
    """Whatever a user named stays text."""
    composed = unicodedata.normalize("NFC", printable(words))
    return "".join(map(_character, composed)).replace("|", r"\textbar{}")


@cache
def _character(character: str) -> str:
    """Its command, in a font that has it; or its code point, if plain LaTeX has no such font."""
    point = f"{{[U+{ord(character):04X}]}}"
    command: str = unicode_to_latex(
        character, unknown_char_policy="ignore", unknown_char_warning=False
    )
    if command and _CYRILLIC.match(character):
        return rf"\Cyrillic{{{command}}}{{{point}}}"
    if command and _IN_T1_ONLY.match(character):
        return rf"\Latin{{{command}}}"
    return command if command and _IN_PLAIN_LATEX.match(character) else point


def _prose(sentence: str) -> str:
    pieces = sentence.split("$")
    return "$".join(_formula(piece) if k % 2 else _text(piece) for k, piece in enumerate(pieces))


def _formula(formula: str) -> str:
    for symbol, command in _IN_FORMULAS.items():
        formula = formula.replace(symbol, command)
    formula = re.sub(r"(\d)[eE]\+?(-?\d+)", r"\1 \\times 10^{\2}", formula)
    return re.sub(r"(\d),(?=\d)", r"\1{,}", formula)


def _table(cases: Table) -> str:
    numbers = len(cases.headers) - 1
    last = rf"p{{{0.95 - 0.115 * numbers:.2f}\textwidth}}"
    columns = "r" * numbers + r">{\raggedright\arraybackslash}" + last
    # A row that began with a bracket would be read as an argument of the line break before it.
    head, *rows = (
        "{}" + " & ".join(map(_text, row)) + r" \\" for row in [cases.headers, *cases.rows]
    )
    lines = [rf"\caption{{{_text(cases.caption)}}} \\", head, r"\hline \endhead", *rows]
    return "{\\small\n" + _environment("longtable", f"{{{columns}}}\n" + "\n".join(lines)) + "}\n"
