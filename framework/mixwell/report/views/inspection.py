"""What `inspect` found."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import count
from typing import TYPE_CHECKING, Any

from mixwell.graph import counted
from mixwell.numbers import show
from mixwell.report.observed import observed_inspection
from mixwell.report.sentences import capitalized, instance_text, is_timed, value_text
from mixwell.report.views.parts import Table, View
from mixwell.spaces.listed import told_apart

if TYPE_CHECKING:
    from mixwell.commands.inspect.inspection import Inspection

_ROWS, _CLASSES, _EIGENVALUES = 20, 6, 6
_ONLY_SOME = ": some of them; --json has all"
Facts = Mapping[str, Any]


def _number(value: Fraction | float | list[float]) -> str:
    if isinstance(value, list):
        return f"{value[0]:.6g}{value[1]:+.6g}i"
    return str(value) if isinstance(value, Fraction | int) else f"{value:.7g}"


def inspect(found: Inspection) -> View:
    facts = found.summary
    closed = counted(len(facts["closed_classes"]), "closed class", "closed classes")
    traits = ["irreducible" if facts["irreducible"] else f"reducible, with {closed}"]
    if "period" in facts:
        traits.append("aperiodic" if facts["period"] == 1 else f"of period {facts['period']}")
    if facts["reversible"] is not None:
        traits.append("reversible" if facts["reversible"] else "not reversible")
    verdict = "mixes" if facts["mixes"] else "never mixes"
    about = f"{instance_text(facts['instance'])}: {counted(facts['states'], 'state')}"
    if facts["reachable_from"] is not None:
        about += f"; only those reachable from {facts['reachable_from']} are covered"
    rows = [*_structure(facts), *_times(facts, found.problem.eps)]
    rows += [(key.replace("_", " "), f"unknown: {why}") for key, why in facts["declined"].items()]
    answer = f"This chain {verdict}. It is {'; '.join(traits)}."
    view = View(answer, [about], [Table(("quantity", "value"), rows), *_tables(facts)])
    return observed_inspection(view, facts) if "fit" in facts else view


def _structure(facts: Facts) -> Iterator[tuple[str, str]]:
    if not facts["irreducible"]:
        sizes = ", ".join(f"{size:,}" for size in facts["closed_classes"][:_ROWS])
        more = ", …" if len(facts["closed_classes"]) > _ROWS else ""
        yield "classes", f"{facts['classes']:,}; the sizes of the closed ones are {sizes}{more}"
    if facts["violation"]:
        x, y = told_apart(*facts["violation"])
        yield "detailed balance", f"fails: more flows from {x} to {y} than back"
    if facts.get("laziness") is not None:
        yield "least hold", _number(facts["laziness"])
    gap = "gap, as a rate" if is_timed(facts["instance"]) else "gap, 1 − λ₂"
    for key, label in ("absolute_gap", "absolute gap"), ("gap", gap):
        if facts.get(key) is not None:
            yield label, f"{_number(facts[key])} ({facts['gap_evidence']})"
    if values := facts["eigenvalues"]:
        values = [value if isinstance(value, list) else round(value, 14) + 0 for value in values]
        shown = list(map(_number, values[:_EIGENVALUES]))
        if len(values) > len(shown):
            shown += ["…", _number(values[-1])]
        yield "eigenvalues", ", ".join(shown)
    if cut := facts["conductance"]:
        where = f"at a set of {counted(cut['size'], 'state')} with mass {_number(cut['mass'])}"
        yield "conductance", f"{'' if cut['least'] else 'at most '}{_number(cut['ratio'])}, {where}"


def _times(facts: Facts, eps: Fraction) -> Iterator[tuple[str, str]]:
    if steps := facts.get("mixing_time"):
        low, high = steps["lower"], steps["upper"]
        most = "" if low == high else " or more" if high is None else f" to {high:,}"
        yield f"τ({show(eps)}) from the start", f"{low:,}{most}"
    for key in "return_time", "commute_time":
        if facts.get(key) is not None:
            yield key.replace("_", " "), _number(facts[key])
    if cover := facts.get("cover_time"):
        parts = []
        if cover["upper"] is not None:
            ends = _number(cover["lower"]), _number(cover["upper"])
            parts.append(ends[0] if cover["lower"] == cover["upper"] else " to ".join(ends))
        if cover["estimate"] is not None:
            spread = f"{cover['estimate']:.5g} ± {cover['standard_error']:.2g}"
            parts.append(f"an estimate from {value_text(cover['start'])} is {spread}")
        yield "cover time", "; ".join(parts)


def _by_class(facts: Facts) -> Iterator[Table]:
    if laws := facts.get("stationary_laws"):
        most = max(1, _ROWS // len(laws))
        each = ((k, *entry) for k, law in enumerate(laws[:_ROWS], 1) for entry in law.largest(most))
        rows = [(str(k), _number(p), str(state)) for k, state, p in each]
        cut = _ONLY_SOME if len(rows) < sum(map(len, laws)) else ""
        headers = "closed class", "probability", "state"
        yield Table(headers, rows, headers[:2], "The extreme stationary laws" + cut)
    if ends := facts.get("absorption"):
        finite = ends[0].numbers.names.finite
        recurrent = {k for members in finite.structure.closed for k in members.tolist()}
        starts = [k for k in range(len(finite)) if k not in recurrent]
        shown = [entries.numbers.array for entries in ends[:_CLASSES]]
        lines = [(*(_number(p.item(k)) for p in shown), finite.text(k)) for k in starts[:_ROWS]]
        numbers = [str(k + 1) for k in range(len(shown))]
        cut = _ONLY_SOME if len(starts) > _ROWS or len(ends) > _CLASSES else ""
        yield Table(
            (*numbers, "from"), lines, numbers, "The chance of ending in each closed class" + cut
        )


def _tables(facts: Facts) -> Iterator[Table]:
    yield from _by_class(facts)
    error = facts.get("stationary_error")
    within = "" if error is None else f", within {show(error, up=True)} in total variation"
    named = [(f"the stationary law{within}", facts["stationary"])]
    target = ", ".join(map(value_text, facts.get("target", [])[:4]))
    named += [("the mean holding time", facts.get("holding"))]
    named += [(f"the mean time to hit {target}", facts["hitting"])]
    timed = is_timed(facts["instance"])
    visits = f"the mean {'time spent' if timed else 'visits'} from the start until then"
    named += [(visits, facts.get("visits"))]
    if (time := facts.get("time")) is not None:
        steps = f"a time of {time:g}" if timed else counted(time, "step")
        named += [(f"the law after {steps} from the start", facts.get("law"))]
        named += [(f"the chance of hitting {target} within {steps}", facts.get("hitting_chances"))]
    for title, entries in named:
        if entries is not None:
            rows = [(_number(value), state) for state, value in entries.largest(_ROWS)]
            caption = capitalized(title)
            if len(entries) > _ROWS:
                caption += f": the largest {_ROWS} of {len(entries):,}; --json has all"
            yield Table((entries.key, "state"), rows, (entries.key,), caption)
    if curves := facts.get("curves"):
        columns = {"d(t)": "distance", "d̄(t)": "between", "relative pointwise": "relative"}
        columns["separation"] = "separation"
        kept = {header: curves[key] for header, key in columns.items() if curves[key] is not None}
        lines = zip(curves.get("times") or count(), zip(*kept.values(), strict=True), strict=False)
        yield Table(("t", *kept), [(_number(t), *map(_number, line)) for t, line in lines], ("t",))
