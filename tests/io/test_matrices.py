import io
from fractions import Fraction as F

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from mixwell.errors import InputError
from mixwell.io import as_matrix

LABELLED = ",sun,rain\nsun,0.75,0.25\nrain,0.5,0.5\n"
BARE = "0.75,0.25\n0.5,0.5\n"
LISTED = "sun,sun,0.75\nsun,rain,0.25\nrain,sun,0.5\nrain,rain,0.5\n"


def weather(a, b):
    return {(a, a): F(3, 4), (a, b): F(1, 4), (b, a): F(1, 2), (b, b): F(1, 2)}


class Frame:
    """The part of a pandas DataFrame that is used."""

    def __init__(self, rows, index, columns):
        self.rows, self.index, self.columns = rows, index, columns

    def to_numpy(self):
        return np.array(self.rows, object)

    def __getitem__(self, column):
        return self.to_numpy()[:, self.columns.index(column)]


@pytest.mark.parametrize(
    "text",
    [
        LABELLED,
        "\ufeff" + LABELLED.replace("\n", "\r\n"),
        LABELLED.replace(",", "\t"),
        LABELLED.replace(",", ";").replace(".", ","),
        LABELLED.replace(",", " "),
        "sep=,\n" + LABELLED,
        "Weather,,\n,,\n" + LABELLED + ",,\n",
        "Weather in 2020\n" + LABELLED.replace(",", " "),
        "from/to" + LABELLED,
        ",,sun,rain\n,sun,0.75,0.25\n,rain,0.5,0.5\n",
        '"","sun","rain"\n"sun","0,75","0,25"\n"rain","0,5","0,5"\n',
        '"sun" "rain"\n"sun" 0.75 0.25\n"rain" 0.5 0.5\n',
        ",rain,sun\nsun,1/4,3/4\nrain,50%,50 %\n",
        "from,Sun,Rain\nsun,.75,.25\nrain,.5,.5\n",
        "next,sun,rain\nnow,,\nsun,0.75,0.25\nrain,0.5,0.5\n",
        ",now,sun,rain\n0,sun,0.75,0.25\n1,rain,0.5,0.5\n",
        ",sun,rain,Total\nsun,0.75,0.25,1\nrain,0.5,0.5,1\nTotal,1.25,0.75,2\n",
        ",sun,rain,Remarks\nsun,0.75,0.25,checked\nrain,0.5,0.5,\n",
        "rain,sun,state\n0.25,0.75,sun\n0.5,0.5,rain\n",
        "sun,rain\n" + BARE,
        "sun,0.75,0.25\nrain,0.5,0.5\n",
        LISTED,
        "from,to,probability\n" + LISTED,
        "today,tomorrow,chance\n" + LISTED,
        "p;to;from\n0,75;sun;sun\n0,25;rain;sun\n0,5;sun;rain\n0,5;rain;rain\n",
    ],
)
def test_labelled_files(text, write, moves_of):
    matrix = as_matrix(write(text, "weather.CSV"))
    assert (list(matrix.labels), matrix.source) == (["sun", "rain"], "weather.CSV")
    assert moves_of(matrix) == weather("sun", "rain")


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (BARE, 0),
        ("0,75 0,25\n0,5 0,5\n", 0),
        ("A small chain\n" + BARE.replace(",", " "), 0),
        ("0,1\n" + BARE, 0),
        (",0,1\n0,0.75,0.25\n1,0.5,0.5\n", 0),
        ("state,2,1\n1,0.25,0.75\n2,0.5,0.5\n", 1),
        ('"","V1","V2"\n"1",0.75,0.25\n"2",0.5,0.5\n', 1),
        ('"V1" "V2"\n"1" 0.75 0.25\n"2" 0.5 0.5\n', 1),
        ("[[0.75, 0.25],\n [0.5, 0.5]]", 0),
        ("[3/4 1/4; 1/2 1/2]", 0),
        ("0 0 0.75\n0 1 0.25\n1 0 0.5\n1 1 0.5\n", 0),
        ("# Transitions (DTMC)\n2 4\n0 0 3/4 a\n0 1 1/4 a\n1 0 0.5\n1 1 0.5\n", 0),
        ("%%MatrixMarket matrix array real general\n2 2\n.75\n.5\n.25\n.5", 1),
    ],
)
def test_numbered_files(text, first, write, moves_of):
    assert moves_of(as_matrix(write(text))) == weather(first, first + 1)


@pytest.mark.parametrize(
    "value",
    [
        [[F(3, 4), "1/4"], (0.5, 0.5)],
        np.array([[0.75, 0.25], [0.5, 0.5]], np.float32),
        scipy.sparse.coo_array(([0.75, 0.25, 0.5, 0.25, 0.25], ([0, 0, 1, 1, 1], [0, 1, 0, 1, 1]))),
        nx.DiGraph([(*move, {"weight": p}) for move, p in weather(0, 1).items()]),
        Frame([[0.25, 0.75], [0.5, 0.5]], [0, 1], [1, 0]),
        Frame([(*move, p) for move, p in weather(0, 1).items()], range(4), ["from", "to", "p"]),
    ],
)
def test_objects(value, moves_of):
    assert moves_of(as_matrix(value)) == weather(0, 1)


def write_list(path, floats, separator=",", top=""):
    moves = [map(repr, (i, j, float(p))) for (i, j), p in np.ndenumerate(floats) if p]
    path.write_text(top + "\n".join(map(separator.join, moves)))


WRITERS = {
    "txt": np.savetxt,
    "csv": lambda path, floats: np.savetxt(path, floats, "%.17g", ","),
    "npy": np.save,
    "npz": lambda path, floats: np.savez_compressed(path, P=floats, start=floats[0]),
    "sparse.npz": lambda path, floats: scipy.sparse.save_npz(path, scipy.sparse.csc_array(floats)),
    "mtx": lambda path, floats: scipy.io.mmwrite(path, scipy.sparse.coo_array(floats)),
    "list.csv": lambda path, floats: write_list(path, floats, top="from,to,probability\n"),
    "tra": lambda path, x: write_list(path, x, " ", f"{len(x)} {np.count_nonzero(x)}\n"),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_floats_come_back_as_the_fractions_they_were(suffix, tmp_path):
    for seed in range(24):
        n = 1 + seed % 6
        counts = np.random.default_rng(seed).integers(0, 4, (n, n)) + np.eye(n, dtype=int)
        path = tmp_path / f"{seed}.{suffix}"
        WRITERS[suffix](path, counts / counts.sum(axis=1, keepdims=True))
        matrix = as_matrix(path)
        assert matrix.indices.tolist() == np.nonzero(counts)[1].tolist()
        expected = [F(count, sum(row)) for row in counts.tolist() for count in row if count]
        assert (list(matrix.probabilities), matrix.notes) == (expected, ())


def test_rounded_rows_are_rescaled_with_a_note(write, moves_of):
    rows = [[0.333, 0.333, 0.333], [0.5, 0.25, 0.25], [0, 0.5, 0.5]]
    for value in (
        rows,
        np.array(rows),
        write(str(rows)),
        write("33.3% " * 3 + "\n.5 .25 .25\n0 .5 .5", "p"),
    ):
        matrix, law = as_matrix(value), [3, 4, 4]
        moves = moves_of(matrix)
        assert [sum(law[i] * moves.get((i, j), 0) for i in range(3)) for j in range(3)] == law
        assert "rescaled 1 row" in matrix.notes[0]


@pytest.mark.parametrize("tiny", [1e-17, 1e-20, 1e-300])
def test_tiny_entries_survive(tiny, write):
    for value in [[1 - tiny, tiny], [0, 1]], write(f"1,{tiny}\n0,1\n"):
        matrix = as_matrix(value)
        assert float(matrix.probabilities[1]) == pytest.approx(tiny, rel=1e-12, abs=0)
        assert (sum(matrix.probabilities[:2]), matrix.notes) == (1, ())


@pytest.mark.parametrize(
    ("value", "cause", "option", "expected"),
    [
        ([[0.5, 0.4], [0, 1]], "row '0' sums to 0.9", "normalize", [F(5, 9), F(4, 9), 1]),
        ("0.500,0.495\n0,1", "line 1: .* 0.995", "normalize", [F(100, 199), F(99, 199), 1]),
        ([[3, 1], [0, 2]], "sums to 4.*counts", "normalize", [F(3, 4), F(1, 4), 1]),
        ("75,25\n0,100", "percentages", "normalize", [F(3, 4), F(1, 4), 1]),
        ("a,a,.5\na,a,.5", "listed twice", "normalize", [1]),
        ([[0.9, 0.5], [0.1, 0.5]], "1.4", "transpose", [F(9, 10), F(1, 10), F(1, 2), F(1, 2)]),
        ([[0, 0], [1, 0]], "state '0' has no row", "absorbing", [1, 1]),
        ([[0, 1], [np.nan, np.nan]], "row '1' is NaN", "absorbing", [1, 1]),
        (",a,b\na,,\nb,1,", "line 2: row 'a' is empty", "absorbing", [1, 1]),
        (",a,b\na,0,1\nb,NA,NA", "line 3: row 'b' is NaN", "absorbing", [1, 1]),
        ("x;b;c\na;0;1\nb;1;0", "'c' has no row", "absorbing", [1, 1, 1]),
    ],
)
def test_refusals_name_the_option_that_accepts(value, cause, option, expected, write):
    value = write(value) if isinstance(value, str) else value
    with pytest.raises(InputError, match=f"{cause}.*--{option}"):
        as_matrix(value)
    assert list(as_matrix(value, **{option: True}).probabilities) == expected


def pickled_array():
    stream = io.BytesIO()
    np.save(stream, np.array([[F(1)]]))
    return stream.getvalue()


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([[1.1, -0.1], [0, 1]], "negative entry -0.1"),
        ([[-1, 1], [2, -2]], "rate matrix"),
        ([[1, np.nan], [0, 1]], "row '0': nan"),
        ([[1, None], [0, 1]], "row '0'"),
        ([[1, 0], [1]], "row 1 has 1 entries"),
        ([], "states"),
        ({}, "not a transition matrix"),
        ("1,0\n0,1\n1,0\n1,0\n", "not a square"),
        (",a,b\na,1,0\nb,1\n", "line 3: expected 2 numbers"),
        ("1,\n,1\n", "line 1: a cell is empty"),
        (",a,b\na,1,0\na,0,1\n", "2 rows are labelled 'a'"),
        (",a,b\nx,1,0\ny,0,1\n", "name the states alike"),
        (",a,b\na,1,0\nb,oops,1\n", "line 3, column 2: 'oops'"),
        (',a,b\na,"1,200",3\nb,4,5\n', "decimal or in thousands"),
        ("0 1 1\n1 2 1\n2 0 1\n", ":table or :list"),
        ("# Transitions (CTMC)\n1 1\n0 0 1\n", "continuous-time"),
        ("# Transitions (DTMC)\n1 1 1\n0 0 0 1\n", "decision process"),
        ("# Transitions (DTMC)\n2 3\n0 0 1\n1 1 1\n", "line 2: this counts 3"),
        (pickled_array(), "pickled"),
    ],
)
def test_refusals_that_no_option_lifts(value, cause, write):
    value = write(value) if isinstance(value, str | bytes) else value
    with pytest.raises(InputError, match=cause):
        as_matrix(value, normalize=True, absorbing=True)


def test_a_hint_settles_table_or_list(write):
    path = write("0 1 1\n1 2 1\n2 0 1\n")
    assert as_matrix(path + ":list").indices.tolist() == [1, 2, 0]
    assert as_matrix(path + ":table", normalize=True).indptr.tolist() == [0, 2, 5, 7]


def test_states_may_be_called_start_and_end(write):
    matrix = as_matrix(write("Start,Middle,End\n0,1,0\n0,0,1\n0,0,1\n"))
    assert matrix.labels == ["Start", "Middle", "End"]
