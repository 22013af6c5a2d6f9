"""Which bound leads a report, and which rows are withdrawn."""

import json
from itertools import permutations

import attrs
import pytest

import mixwell
from mixwell import Answer, Result
from mixwell.report.sentences import confidence_text
from support import from_words

# Too large to list, so that the rows below are all that is known.
MAGNET = from_words("ising --graph cycle:100 --beta 0.1")


@attrs.frozen
class Says:
    result: Result | mixwell.Declined

    always: bool = False
    """Otherwise it is a fluke of the first seed."""

    def evaluate(self, problem):
        if problem.seed and not self.always:
            raise mixwell.Declined("nothing was seen")
        if isinstance(self.result, mixwell.Declined):
            raise self.result
        return self.result


def proved(**more):
    return Result(evidence="proved", **more)


def likely(confidence=0.99, **more):
    return Result(evidence="statistical", confidence=confidence, **more)


def supposed(**more):
    return Result(evidence="conditional", condition="pigs fly", **more)


def guess(**more):
    return Result(evidence="estimate", **more)


def report_of(*results, chain=MAGNET):
    return mixwell.analyze(chain, bounds=[Says(result) for result in results])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([proved(upper=100), likely(upper=50)], (100, "proved", None)),
        ([proved(upper=100), likely(upper=49)], (49, "statistical", 0.99)),
        ([likely(upper=70), supposed(upper=5)], (70, "statistical", 0.99)),
        ([likely(upper=70), likely(0.95, upper=90), likely(lower=3)], (70, "statistical", 0.94)),
        (
            [likely(upper=70), mixwell.Declined("cut off", {"upper_confidence": 0.9})],
            (70, "statistical", 0.89),
        ),
        ([likely(upper=70), likely(upper=5), proved(lower=9)], (70, "statistical", 0.98)),
        ([proved(upper=100), supposed(upper=5)], (100, "proved", None)),
        ([supposed(upper=50), guess(upper=5)], (50, "conditional", None)),
        ([supposed(upper=50, confidence=0.9)], (50, "conditional", 0.9)),
        ([guess(upper=5), proved(upper=9, start="0"), likely(upper=9, start="0")], None),
    ],
)
def test_the_answer(rows, expected):
    for order in permutations(rows):
        report = report_of(*order)
        assert (report.answer and attrs.astuple(report.answer)[:3]) == expected
        assert (
            str(report).removeprefix("Run ").startswith(str(expected[0] if expected else "Unknown"))
        )


def test_it_says_run_only_where_the_bracket_is_close():
    assert str(report_of(proved(lower=10, upper=100))).startswith("Run 100 steps (1 sweep) to be")
    assert str(report_of(proved(lower=10, upper=900))).startswith("900 steps (9 sweeps) are enough")


def test_an_estimate_far_below_the_answer_is_given_beside_it():
    assert "is 50 steps" in str(report_of(supposed(upper=10**6), guess(upper=50)))
    assert "An estimate" not in str(report_of(supposed(upper=100), guess(upper=50)))


def test_the_default_table_has_the_rows_that_decide():
    report = mixwell.analyze(from_words("walk --graph petersen"))
    assert "exact" in str(report)
    assert "doeblin" not in str(report)
    assert "doeblin" in mixwell.to_text(report, all=True)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("ising --graph torus:12x12 --beta 1", "mixwell sample draws perfect samples"),
        ("colorings --graph regular:6,60 --colors 12", "With --rule flip, "),
    ],
)
def test_with_no_answer_there_is_a_next_step(words, advice, monkeypatch):
    monkeypatch.setattr("mixwell.report.next_step._SAMPLE_SECONDS", 0.01 if "flip" in advice else 4)
    report = attrs.evolve(mixwell.analyze(from_words(words), bounds="exact"), asked=())
    assert advice in str(report)


def test_the_answer_in_each_form():
    report = report_of(proved(upper=7613), likely(1 - 1.5e-13, upper=251))
    assert report.answer == Answer(251, "statistical", 1 - 1.5e-13, report.bounds[0].name)
    assert json.loads(mixwell.to_json(report))["answer"].keys() == {
        *("steps", "evidence", "confidence", "bound")
    }
    for text in str(report), mixwell.to_html(report):
        first, second, *_ = text[text.index("251 steps (2.6 sweeps) are enough") :].split("). ")
        assert "statistical at confidence 1 − 2e-13" in first
        assert second.startswith("7,613 steps (77 sweeps) are guaranteed")
    report = report_of(supposed(upper=50))
    assert json.loads(mixwell.to_json(report))["answer"]["condition"] == "pigs fly"
    assert "if pigs fly (conditional" in str(report).splitlines()[0]


def test_with_no_answer_the_best_lower_bound_leads():
    report = report_of(proved(lower=20), likely(lower=1999), likely(lower=50), guess(upper=3000))
    assert (report.answer, report.at_least.confidence) == (None, 0.98)
    assert str(report).startswith("At least 1,999 steps (19 sweeps) are needed")


def test_a_sweep_has_the_answer():
    bound = Says(likely(upper=70))
    (row,) = mixwell.sweep("ising", {"beta": [0.1]}, graph="cycle:100", bounds=[bound]).rows
    assert (row["upper"], row["answer_steps"], row["answer_confidence"]) == (None, 70, 0.99)


@pytest.mark.parametrize(
    "against",
    [
        proved(lower=4322),
        likely(lower=4322),
        supposed(lower=4322),
        proved(lower=4322, start="elsewhere"),
        likely(lower=2, still_apart=True),
    ],
)
def test_no_estimate_that_a_row_speaks_against(against):
    for order in permutations([against, guess(upper=4321, start="here")]):
        report = report_of(*order)
        assert [row.evidence for row in report.bounds] == [against.evidence, None]
        assert "4,321" not in str(report)
        assert "4321" not in mixwell.to_json(report)
    assert "is 4,322 steps" in str(report_of(likely(lower=4322), guess(upper=4322)))


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ([proved(upper=10), likely(lower=11)], ["proved"]),
        ([proved(lower=11), likely(upper=10)], ["proved"]),
        ([likely(lower=11), likely(upper=10)], []),
        ([likely(lower=11), supposed(upper=10)], ["statistical"]),
    ],
)
def test_a_contradiction_is_told(rows, kept):
    for order in permutations(rows):
        report = report_of(*order)
        assert [row.evidence for row in report.bounds if not row.declined] == kept
        assert all(part in str(report).splitlines()[0] for part in ("Warning", "≥ 11", "≤ 10"))


def test_a_chain_that_never_mixes_has_no_answer():
    report = report_of(likely(upper=5), guess(upper=5), chain=from_words("walk --graph cycle:4"))
    assert (report.answer, [row.upper for row in report.bounds]) == (None, [None, None])


def test_confidence_is_rounded_down():
    texts = [confidence_text(level) for level in (0.99, 2 / 3, 1 - 1.4e-9)]
    assert texts == ["confidence 0.99", "confidence 0.666666", "confidence 1 − 2e-9"]


def test_a_scan_is_counted_in_sweeps():
    chain = mixwell.create("hypercube", dimension=3, scan="systematic")
    assert str(mixwell.analyze(chain, bounds="exact")).startswith("Run 1 sweep to be within")


@pytest.mark.parametrize(
    ("sure", "runs"), [(proved(upper=10), likely(lower=20)), (proved(lower=20), likely(upper=10))]
)
def test_runs_that_refute_a_proof_again_leave_no_answer(sure, runs):
    with pytest.raises(mixwell.ContradictionError) as caught:
        mixwell.analyze(MAGNET, bounds=[Says(sure), Says(runs, always=True)])
    assert all(part in str(caught.value) for part in ("(proved)", "(statistical)", "≥ 20", "≤ 10"))
