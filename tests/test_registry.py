import ast
import importlib
import subprocess
import sys
from types import SimpleNamespace

import attrs
import pytest

import mixwell
from mixwell import InputError, Plugin, Registry
from support import ROOT


@attrs.frozen
class Ring:
    """A walk on a ring."""

    size: int = 5

    @property
    def space(self):
        return mixwell.Listed(range(self.size))

    def step(self, x, draw):
        return (x + draw.integer(2)) % self.size


def plugin(distribution, **hooks):
    marked = {name: mixwell.hookimpl(hook) for name, hook in hooks.items()}
    return Plugin("main", distribution, "1.0", lambda: SimpleNamespace(**marked))


def ring_plugin(distribution):
    return plugin(distribution, mixwell_chains=lambda: {"ring": Ring})


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (Plugin("main", "broken", "1", lambda: importlib.import_module("nowhere")), "nowhere"),
        (Plugin("main", "broken", "1", lambda: sys.exit(3)), "SystemExit"),
        (Plugin("main", "broken", "1", lambda: Ring), "names a class"),
        (plugin("broken"), "no hooks"),
        (plugin("broken", mixwell_chain=lambda: {}), "unknown hook"),
        (plugin("broken", mixwell_chains=lambda extra: {}), "extra"),
        (plugin("broken", mixwell_chains=lambda: 1 / 0), "ZeroDivisionError"),
        (plugin("broken", mixwell_chains=lambda: [Ring]), "mapping"),
        (plugin("broken", mixwell_chains=lambda: {"x": int}), "attrs"),
        (
            plugin(
                "broken", mixwell_chains=lambda: {"x": Ring}, mixwell_bounds=lambda: {"y": Ring}
            ),
            "evaluate",
        ),
    ],
)
def test_a_broken_plugin_is_named_and_stops_no_other(broken, cause):
    registry = Registry.of([broken, ring_plugin("sound")])
    assert [entry.name for entry in registry.entries] == ["ring"]
    (fault,) = registry.faults
    assert fault.distribution == "broken"
    assert cause in fault.message


def test_a_disputed_name_goes_to_neither():
    registry = Registry.of([ring_plugin("one"), ring_plugin("two")])
    assert all("one and two" in fault.message for fault in registry.faults)
    with pytest.raises(InputError, match="one:ring or two:ring"):
        mixwell.create("ring", registry=registry)
    assert mixwell.create("two:ring", size="7", registry=registry) == Ring(7)


def test_entry_points_of_other_distributions(tmp_path):
    (tmp_path / "extra.py").write_text(
        "import attrs, mixwell\n"
        "@attrs.frozen\n"
        "class Die:\n"
        "    sides: int\n"
        "    'How many faces.'\n"
        "    space = property(lambda self: mixwell.Listed(range(self.sides)))\n"
        "    def step(self, x, draw): return draw.integer(self.sides)\n"
        "@mixwell.hookimpl\n"
        "def mixwell_chains(): return {'die': Die}\n"
    )
    for name, target in ("dice", "extra"), ("faulty", "no_such_module"):
        (about := tmp_path / f"{name}-2.0.dist-info").mkdir()
        (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 2.0\n")
        (about / "entry_points.txt").write_text(f"[mixwell]\nwalks = {target}\n")

    def run(*words):
        command = [sys.executable, "-X", "utf8", "-m", "mixwell", *words]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True
        )

    listing = run("plugins").stdout
    assert all(text in listing for text in ("dice 2.0", "problem in faulty", "hypercube"))
    assert "How many faces." in run("analyze", "die", "--help").stdout
    assert run("analyze", "die", "--sides", "6").stdout.startswith("Run 1 step ")


def test_bundled_plugins_import_public_names_only():
    open_modules = {
        "compose",
        "finite",
        "io",
        "limits",
        "values",
        "numbers",
        "proofs",
        "sampling",
        "spaces",
    }
    for path in (ROOT / "plugins").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.ImportFrom(str(module), names) if module.split(".")[0] == "mixwell":
                    assert module == "mixwell" or module.removeprefix("mixwell.") in open_modules, (
                        path
                    )
                    public = importlib.import_module(module).__all__
                    assert {alias.name for alias in names} <= set(public), path
                case ast.Attribute(ast.Name("mixwell"), name):
                    assert name in mixwell.__all__, (path, name)


def test_the_framework_names_no_bundled_component():
    """A few names are also words for a method, a quantity or a key. None is ever looked up."""
    words = {"certified", "conductance", "exact", "factorial", "influence", "matrix", "path"}
    finders = {"analyze", "build", "create", "find", "locate", "resolve", "sweep"}
    entries = mixwell.discover(only_bundled=True).entries
    names = {entry.name for entry in entries}
    paths = list((ROOT / "framework").rglob("*.py"))
    assert ROOT / "framework/mixwell/testing/zoo.py" in paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.Constant(str(text)):
                    assert text not in names - words, (path, node.lineno)
                case ast.Call(ast.Name(name) | ast.Attribute(_, name)) if name in finders:
                    parts = (one for one in ast.walk(node) if isinstance(one, ast.Constant))
                    assert names.isdisjoint(part.value for part in parts), (path, node.lineno)


def test_each_addition_knows_its_methods_from_its_values():
    import attrs

    from mixwell import capabilities

    for addition in capabilities._Addition.__subclasses__():
        for member in attrs.fields(addition) if attrs.has(addition) else ():
            assert capabilities._is_method(member) == member.type.startswith("Callable"), (
                member.name
            )


def test_an_outside_plugin_is_named_in_the_first_sentence():
    @attrs.frozen
    class Hunch:
        """It says so."""

        method = "exact"

        def evaluate(self, problem):
            return mixwell.Result(evidence="proved", upper=9)

        def count(self, request):
            return mixwell.Total.exactly(5, "by looking")

    offered = {
        "mixwell_bounds": lambda: {"hunch": Hunch},
        "mixwell_counters": lambda: {"hunch": Hunch},
    }
    registry = Registry.of([plugin("acme", **offered)])
    for result in (
        command(Ring(), registry=registry) for command in (mixwell.analyze, mixwell.count)
    ):
        assert "package acme" in str(result).splitlines()[0].split(". ")[0]
    assert "package" not in str(mixwell.analyze(Ring(), bounds="exact"))
