"""DIMACS CNF: `p cnf VARIABLES CLAUSES`, then clauses that each end with 0."""

import re
from fractions import Fraction
from functools import cache

from mixwell import InputError, exact
from mixwell.io import FactorModel, InputFile, Reader, at_line, line_of, miscounted, quoted
from mixwell.limits import TABLE_CELLS, VERTICES

_HEADER = re.compile(r"p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})")
_LITERAL = re.compile(r"[-+]?[0-9]{1,18}")
_WEIGHT = re.compile(r"^[ \t]*c[ \t]+p[ \t]+weight\b(.*)", re.MULTILINE)
_PROJECTION = re.compile(r"^[ \t]*c[ \t]+(?:p[ \t]+show|ind)[ \t]+[0-9]", re.MULTILINE)
_REWRITE = "give each literal, true and false, a line `c p weight LITERAL WEIGHT 0`"
_DIALECTS = {
    r"(?:c[ \t]+)?w[ \t]+-?\d+[ \t]+[-\d.]": f"weights on `w` lines are not read; {_REWRITE}",
    r"c[ \t]+weights(?:[ \t]+[\d.]+){2}": f"miniC2D's line of weights is not read; {_REWRITE}",
    r"x[ \t]*-?\d": "XOR clauses are not read; write each as ordinary clauses",
    r"[aer][ \t]+\d": "quantifiers are not read; give a plain formula",
    r"p[ \t]+wcnf|h[ \t]+-?\d": "MaxSAT's WCNF is not read; give a plain formula",
}


def read_cnf(file: InputFile) -> FactorModel:
    """Variables are named 1 … N, with 1 for true. A clause weighs 0 where it fails, and else 1."""
    text = file.text.lower()
    for dialect, complaint in _DIALECTS.items():
        if found := re.search(rf"(?m)^[ \t]*(?:{dialect})", text):
            raise at_line(line_of(text, found.start()), complaint)
    n, clauses = _clauses(file)
    # A clause that holds a variable and its negation never fails.
    clauses = [clause for clause in clauses if not any(-x in clause for x in clause)]
    if sum(2 ** min(len(clause), 64) for clause in clauses) > TABLE_CELLS:
        raise InputError(
            f"a clause of k literals takes a table of 2^k entries, and these pass the limit of "
            f"{TABLE_CELLS:,} in all; the longest has {max(map(len, clauses)):,}"
        )
    table_of = cache(_table)
    scopes = [tuple(abs(x) - 1 for x in clause) for clause in clauses]
    tables = [table_of(tuple(x < 0 for x in clause)) for clause in clauses]
    weights = _weights(text, n)
    for variable in sorted(set(map(abs, weights))):
        if variable not in weights or -variable not in weights:
            raise InputError(f"give a weight to both {variable} and -{variable}, or to neither")
        scopes.append((variable - 1,))
        tables.append((weights[-variable], weights[variable]))
    notes = ("set aside the projection: every variable counts",) if _PROJECTION.search(text) else ()
    return FactorModel(
        (2,) * n, tuple(scopes), tuple(tables), notes=notes, variables=range(1, n + 1)
    )


def _clauses(file: InputFile) -> tuple[int, list[dict[int, None]]]:
    n = stated = header_line = 0
    clauses: list[dict[int, None]] = [{}]
    for number, written in file.lines(every=True):
        if (line := written.strip().lower()) == "%":
            break  # SATLIB's files end with % and a stray 0.
        if not line or line.startswith("c"):
            continue
        if not header_line:
            if not (header := _HEADER.fullmatch(line)):
                raise at_line(number, f"expected `p cnf VARIABLES CLAUSES`, not {quoted(line)}")
            n, stated, header_line = int(header[1]), int(header[2]), number
            if not 1 <= n <= VERTICES:
                raise at_line(number, f"a formula may have from 1 to {VERTICES:,} variables")
            continue
        for word in line.split():
            if not _LITERAL.fullmatch(word) or abs(int(word)) > n:
                raise at_line(number, f"{quoted(word)} is not a literal from -{n} to {n}")
            if int(word):
                clauses[-1][int(word)] = None
            elif clauses[-1]:
                clauses.append({})
            else:
                raise at_line(number, "this clause is empty, so the formula has no solution")
    if not header_line:
        raise InputError("there is no line `p cnf VARIABLES CLAUSES`; add it above the clauses")
    if clauses.pop():
        raise InputError("the last clause does not end with 0; the file may be cut short")
    if len(clauses) != stated:
        raise miscounted(header_line, stated, len(clauses), "clause")
    return n, clauses


def _table(failing: tuple[bool, ...]) -> tuple[Fraction, ...]:
    entries = [Fraction(1)] * 2 ** len(failing)
    entries[sum(value << k for k, value in enumerate(reversed(failing)))] = Fraction(0)
    return tuple(entries)


def _weights(text: str, n: int) -> dict[int, Fraction]:
    """The model counting competition writes `c p weight LITERAL WEIGHT 0`."""
    weights = {}
    for found in _WEIGHT.finditer(text):
        try:
            words = found[1].split()
            if len(words) < 2 or words[2:] not in ([], ["0"]) or not _LITERAL.fullmatch(words[0]):
                raise InputError("expected `c p weight LITERAL WEIGHT 0`")
            if not 0 < abs(literal := int(words[0])) <= n or literal in weights:
                raise InputError(f"{literal} is not a literal, or has a weight already")
            weights[literal] = exact(words[1])
        except InputError as error:
            raise at_line(line_of(text, found.start()), error) from None
    return weights


READER = Reader(
    "A formula in DIMACS CNF.",
    model=read_cnf,
    extensions=(".cnf", ".wcnf"),
    signature=r"(?im)^[ \t]*p[ \t]+w?cnf\b",
)
