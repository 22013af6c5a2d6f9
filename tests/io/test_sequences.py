"""Observed runs, in each layout, against counts made by hand."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from mixwell.errors import InputError
from mixwell.io import as_matrix

# The runs a a b a and b b a, or the one run b b a a b a.
FIT = {
    ("a", "a"): Fraction(1, 2),
    ("a", "b"): Fraction(1, 2),
    ("b", "a"): Fraction(2, 3),
    ("b", "b"): Fraction(1, 3),
}
LONG = "id,time,state\n1,3,b\n2,1,b\n1,1,a\n1,2,a\n2,2,b\n1,4,a\n2,3,a\n"


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("b\nb\na\na\nb\na\n", ""),
        ("b\n\nb\n\na\n\na\n\nb\n\na\n", ""),
        ("Weather in May\n\nState\nb\nb\n# note\na\na\nb\na\n", ""),
        ("sky\nb\nb\na\na\nb\na\n", ":header"),
        ("a\na\nb\na\nNA\nb\nb\na\n", ""),
        ("b, b, a, a, b, a", ""),
        ("b > b > a > a > b > a", ""),
        ("a a b a\nb b a\n", ":sequences"),
        ("a->a->b->a\nb->b->a\n", ":sequences"),
        ("Two runs;;;\n;;;\na;a;b;a\n;;;\nb;b;a;\n", ":sequences"),
        ("id,t1,t2,t3,t4\nAnn,a,a,b,a\nBo,b,b,a,\n", ":sequences"),
        (LONG, ""),
        (
            "Panel of 2020\n\n" + LONG.replace("id,time,state", "ID,Time,State").replace(",", ";"),
            "",
        ),
        (LONG.replace("id,", "patient_id,"), ""),
        ("id,state\n1,a\n1,a\n2,b\n1,b\n1,a\n2,b\n2,a\n", ":sequences"),
        (
            "date,sky\n"
            + "".join(f"2024-05-0{k},{x}\n" for k, x in zip("214365", "bbaaab", strict=True)),
            ":sequences",
        ),
        ("from,to\na,a\na,b\nb,a\nb,b\nb,a\n", ""),
        ("To\tFrom\na\ta\nb\ta\na\tb\nb\tb\na\tb\n", ""),
        ("a,a\na,b\nb,a\nb,b\nb,a\n", ":by-row"),
        ("b,b\nb,a\na,a\na,b\nb,a\n", ":sequences"),
        ("a,x,a\na,x,b\nb,x,a\nb,x,b\nb,x,a\n", ":columns=source,-,target"),
        ("chain1,chain2\na,b\na,b\nb,a\na,\n", ""),
        ("step,run_1,run_2\n0,b,a\n1,b,a\n2,a,b\n3,,a\n", ""),
        (",chain1,chain2\n0,a,b\n1,a,b\n2,b,a\n3,a,\n", ""),
        ("chain1,chain2,note\na,b,x\na,b,y\nb,a,\na,,z\n", ""),
        ("# two runs\na b\na b\nb a\na\n", ":by-column"),
        (LONG.replace("id,time,state", "customer,year,rating"), ""),
        (LONG.replace("id,time,state", "wer,wann,was"), ":columns=id,time,state"),
        (LONG.partition("\n")[2], ":columns=id,time,state"),
        ("a\na\nb\na\n?\nb\nb\na\n*\n-\n", ""),
        ("a a b a -1 b b a", ""),
        ("aaba-bba\n", ""),
        ("sequence\naaba????\n?bba????\n", ":sequences"),
    ],
)
def test_layouts(text, hint, write, moves_of):
    matrix = as_matrix(write(text) + hint)
    assert moves_of(matrix) == FIT
    assert dict(zip(matrix.labels, matrix.departures, strict=True)) == {"a": 2, "b": 3}
    assert matrix.notes[0] == "the matrix is fitted to 5 observed transitions"


def test_runs_in_python(write, moves_of):
    frame = pd.read_csv(write(LONG))
    for runs in list("bbaaba"), pd.Series(list("bbaaba")), [list("aaba"), list("bba")], frame:
        assert moves_of(as_matrix(runs, sequences=True)) == FIT
    assert moves_of(as_matrix(pd.DataFrame({"to": list("ababa"), "from": list("aabbb")}))) == FIT
    assert as_matrix(np.array([7, 3, np.nan, 3, 7, 7]), sequences=True).labels == [3, 7]


@pytest.mark.parametrize("hint", ["", ":header"])
def test_a_first_state_that_is_seen_once_is_kept(hint, write):
    matrix = as_matrix(write("id,time,state\n1,1,new\n1,2,a\n1,3,a\n") + hint)
    assert (matrix.labels, matrix.departures.tolist()) == (["new", "a"], [1, 1])


def test_uneven_times_are_named(write):
    assert len(as_matrix(write(LONG)).notes) == 2
    assert "unevenly spaced" in as_matrix(write(LONG.replace("1,4", "1,9"))).notes[2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LONG.partition("\n")[2], "line 1: the first columns may be ids or times"),
        ("Ann,a,b\nBo,b,a\nCy,a,a\n", "may be ids"),
        ("id,time,state\nann,1,a\nAnn,2,a\nann,3,a\n", "'Ann' may be a second spelling of 'ann'"),
        (LONG.replace("1,4", "1,3"), "line 7: its run has this time already"),
        (LONG.replace("1,3", "1,03/04/2024"), "line 2: write the time"),
        ("sky\na\nb\na\n", "line 1: 'sky' may be a header or observed"),
        ("a\nb\na\n\nb\na\n", "line 4: this empty row may end a run"),
        ("sun\nrain\nSun\nsun\nrain\n", "'Sun' may be a second spelling of 'sun'"),
        ("a\nb\na\nc\n", "no run is seen to leave 'c'.*--absorbing"),
        ("chain1,chain2\nkg,kg\n1,2\n2,1\n1,1\n", "line 2: this may be a header"),
        ("north south east\n", "no state is seen twice"),
        ("1 2\n1 3\n2 2\n3 1\n1 1\n", "5 lines can be read in several ways; add :by-column"),
        ("1 -1 1 1 -1 1\n-1 1 1 -1 1 1\n" * 3, ":vectors if each line is one whole state"),
        ("0 1 1 0 -1 0 1 -1 1", "'-1' may be a state or mark a missing observation"),
        ("0 1 2 3 2 1 0 -1 0 1", "'-1' may be a state"),
        ("* ** * *** ** *", r"'\*' may be a state"),
    ],
)
def test_refusals(text, cause, write):
    with pytest.raises(InputError, match=cause):
        as_matrix(write(text) + ":sequences")


def counts_of(matrix):
    tails = np.repeat(np.arange(len(matrix.labels)), np.diff(matrix.indptr))
    moves = zip(tails, matrix.indices, matrix.probabilities, strict=True)
    return {
        (matrix.labels[x], matrix.labels[y]): p * int(matrix.departures[x]) for x, y, p in moves
    }


@pytest.mark.parametrize("lag", [1, 2, 7])
@pytest.mark.parametrize("states", [[0, 1, 2, 3], [5, 7, 900, 10**12]])
def test_every_form_of_the_same_runs_gives_the_counts_of_a_plain_loop(lag, states, tmp_path):
    table = np.random.default_rng(0).choice([*states, -1], (60, 3))
    runs = table.T.tolist()
    pairs = [pair for run in runs for pair in zip(run, run[lag:], strict=False) if -1 not in pair]
    files = [tmp_path / f"{k}.txt" for k in range(3)]
    for file, run, mark in zip(files, runs, ("-1", "?", "NA"), strict=True):
        file.write_text("\n".join(map(str, run)).replace("-1", mark))
    np.savetxt(tmp_path / "all.dat", table, "%d")
    np.save(tmp_path / "all.npy", table)
    wide = pd.DataFrame(table, columns=["chain1", "chain2", "chain3"])
    long = wide.reset_index(names="year").melt("year", var_name="customer", value_name="rating")
    numbered = long.replace({"customer": {"chain1": "1", "chain2": "2", "chain3": "3"}})
    for value, how in [
        (runs, True),
        (list(table.T), True),
        (table.T.astype(float), True),
        (table, "by-column"),
        (files, False),
        (f"{tmp_path}/all.dat:by-column", False),
        (f"{tmp_path}/all.npy:by-column", False),
        (wide, False),
        (long.sample(frac=1, random_state=0), False),
        (long.set_index(["customer", "year"]), False),
        (long.set_axis(["A", "B", "C"], axis=1), "columns=time,id,state"),
        (numbered.to_numpy(int), "columns=time,id,state"),
    ]:
        matrix = as_matrix(value, sequences=how, lag=lag)
        assert counts_of(matrix) == Counter(pairs)
        assert matrix.notes[1] == "read 3 runs of 60 observations, over 4 states"
    with pytest.raises(InputError, match="several ways"):
        as_matrix(table, sequences=True)


@pytest.mark.parametrize("size", [127, 128, 3_000])
def test_long_runs_over_many_states(size):
    runs = np.random.default_rng(0).integers(size, size=(2, 20_000))
    pairs = [pair for run in runs.tolist() for pair in pairwise(run)]
    assert counts_of(as_matrix(runs, sequences=True)) == Counter(pairs)


def test_no_move_is_counted_across_runs_that_are_shorter_than_the_lag():
    rng = np.random.default_rng(0)
    runs = [rng.integers(3, size=length) for length in (2, 0, 30, 1, 5, 4, 30, 3)]
    pairs = [pair for run in runs for pair in zip(run.tolist(), run[4:].tolist(), strict=False)]
    assert counts_of(as_matrix(runs, sequences=True, lag=4)) == Counter(pairs)


def test_a_mark_is_a_state_where_the_others_or_the_user_say_so(write):
    assert as_matrix(write("1 -1 -1 1 1")).labels == [-1, 1]
    assert as_matrix(write("+ - - + +")).labels == ["+", "-"]
    assert as_matrix(write("0 -1 -2 -1 0 1 0")).labels == [-2, -1, 0, 1]
    doubtful = write("0 1 1 0 -1 0 1 -1 1 99 0")
    assert as_matrix(doubtful, missing="none").labels == [-1, 0, 1, 99]
    assert counts_of(as_matrix(doubtful, missing="-1,99")) == {(0, 1): 2, (1, 1): 1, (1, 0): 1}


def test_whole_states_and_digits_without_a_separator(write):
    vectors = as_matrix(write("1 -1\n1 1\n1 -1\n1 -1\n") + ":vectors")
    assert counts_of(vectors) == {("1,-1", "1,1"): 1, ("1,1", "1,-1"): 1, ("1,-1", "1,-1"): 1}
    assert counts_of(as_matrix(write("00011011\n"))) == {(0, 0): 2, (0, 1): 2, (1, 1): 2, (1, 0): 1}
    assert as_matrix(write("00011011\n11100100\n" * 3)).labels == ["00011011", "11100100"]


def test_a_header_of_numbers_is_asked_about(write):
    with pytest.raises(InputError, match="line 1: this may be a header"):
        as_matrix(write("0,1\n1,1\n0,0\n1,0\n") + ":by-column")


def test_a_matrix_may_have_states_that_are_named_like_runs(write):
    assert as_matrix(write(",run1,run2\nrun1,0.5,0.5\nrun2,0.5,0.5\n")).departures is None


def test_several_files_must_each_hold_runs_once(tmp_path):
    (run := tmp_path / "run.txt").write_text("a b b a")
    (table := tmp_path / "table.txt").write_text("0.5 0.5\n0.5 0.5")
    with pytest.raises(InputError, match="given twice"):
        as_matrix([run, str(run)])
    with pytest.raises(InputError, match=r"table\.txt: this holds a matrix"):
        as_matrix([run, table])
    with pytest.raises(InputError, match="are for observed runs"):
        as_matrix(table, lag=2)


@pytest.mark.parametrize(
    ("rows", "counts", "departures"),
    [
        ([[9, 1], [2, 5]], None, [10, 7]),
        ([[9, 1], [2, 5]], False, None),
        ([[90, 10], [20, 80]], None, None),
        ([[90, 10], [20, 80]], True, [100, 100]),
        ([[1, 1], [1, 0]], None, None),
        ([[9.5, 1], [2, 5]], None, None),
    ],
)
def test_which_tables_hold_counts(rows, counts, departures):
    found = as_matrix(rows, normalize=True, counts=counts).departures
    assert (None if found is None else found.tolist()) == departures
