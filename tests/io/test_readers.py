"""File formats come through the hook mixwell_readers."""

import json
import subprocess
import sys
from types import SimpleNamespace

import networkx as nx
import pytest

import mixwell
from mixwell.io import Reader, as_graph, as_matrix, readers

RINGS = """
import mixwell, networkx

def read_ring(file):
    return mixwell.as_graph(networkx.cycle_graph(file.text.split()[1:]))

@mixwell.hookimpl
def mixwell_readers():
    return {"ring": mixwell.io.Reader("Names around a ring.", read_ring, signature="^RING ")}
"""


def run(folder, *words):
    command = [sys.executable, "-X", "utf8", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=True)


def test_a_plugin_adds_a_format_that_graph_reads(tmp_path):
    (tmp_path / "rings.py").write_text(RINGS)
    (about := tmp_path / "rings-2.0.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: rings\nVersion: 2.0\n")
    (about / "entry_points.txt").write_text("[mixwell]\nrings = rings\n")
    (tmp_path / "five.txt").write_text("RING a b c d e")
    counted = run(tmp_path, "-m", "mixwell", "count", "independent-sets", "--graph", "five.txt")
    assert " 11 " in counted.stdout.splitlines()[0]  # The fifth Lucas number.
    listed = json.loads(run(tmp_path, "-m", "mixwell", "plugins", "--json").stdout)["components"]
    found = {one["name"]: one["distribution"] for one in listed if one["kind"] == "reader"}
    assert (found["ring"], found["gml"]) == ("rings", "mixwell")


def test_no_reader_loads_until_a_file_is_read(tmp_path):
    script = (
        "import sys, mixwell; mixwell.create('walk', graph='cycle:5'); "
        "print([name for name in sys.modules if 'formats.' in name or 'io.readers' in name])"
    )
    assert run(tmp_path, "-c", script).stdout == "[]\n"


@pytest.fixture
def offer(monkeypatch):
    def install(offered):
        source = SimpleNamespace(mixwell_readers=mixwell.hookimpl(lambda: offered))
        plugins = [*readers.installed_plugins(), mixwell.Plugin("x", "extra", "1", lambda: source)]
        monkeypatch.setattr(readers, "installed_plugins", lambda: plugins)
        readers.installed_readers.cache_clear()

    yield install
    readers.installed_readers.cache_clear()


def petersen(file):
    return as_graph(nx.petersen_graph())


def test_a_plugin_never_takes_a_file_from_another_unasked(offer, write):
    offer({"gml": Reader("Another GML.", petersen, extensions=(".graph",))})
    path = write("2 1\n2\n1\n", "a.graph")
    with pytest.raises(mixwell.InputError, match=r"add :metis or :extra\.gml"):
        as_graph(path)
    assert (as_graph(path + ":metis").n, as_graph(path + ":extra.gml").n) == (2, 10)


def test_a_plugin_may_read_a_format_that_is_otherwise_refused(offer, write):
    path = write("LEDA.GRAPH", "a.gw")
    with pytest.raises(mixwell.InputError, match="LEDA graph, and is not read"):
        as_graph(path)
    offer({"leda": Reader("LEDA.", petersen, extensions=(".gw",), hints=("loud",))})
    assert as_graph(path + ":loud").n == 10
    with pytest.raises(mixwell.InputError, match="a graph in the format leda, and not a trans"):
        as_matrix(path)


def test_a_broken_hook_is_named_and_stops_no_other(offer, write):
    offer({"bad": petersen})
    assert as_graph(write("1 2\n")).m == 1
    (fault,) = readers.installed_readers()[1]
    assert (fault.distribution, "mixwell.io.Reader" in fault.message) == ("extra", True)


@pytest.mark.parametrize("hint", ["bipartite", "columns=source,target", "2"])
def test_a_hint_that_the_format_cannot_use_is_refused(write, hint):
    with pytest.raises(mixwell.InputError, match="read as dimacs, which takes no"):
        as_graph(write("p edge 2 1\ne 1 2\n") + f":{hint}")
