import base64
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import mixwell
from support import from_matrix, from_words

NAMES = ["<script>alert(1)</script>", "[red]", "=1+1", "$\\frac$", "\x1b[31m"]
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def graph():
    return mixwell.Graph.from_arcs(NAMES, [0, 1, 2, 3, 4], [1, 2, 3, 4, 0])


def pictures(page):
    found = re.findall(r'<img alt="([^"]*)" src="data:image/svg\+xml;base64,([^"]*)"', page)
    return {title: ElementTree.fromstring(base64.b64decode(image)) for title, image in found}


@pytest.mark.parametrize(
    ("line", "count"),
    [
        (
            "analyze ising --graph cycle:4 --beta 0.3 --bound path-coupling --bound coalescence",
            4,
        ),
        (
            "analyze colorings --graph cycle:4 --colors 4 --bound path-coupling",
            4,
        ),
        (
            "analyze colorings --graph star:40 --colors 40 --bound influence --bound coupon-collector",
            2,
        ),
        ("analyze walk --graph cycle:8", 2),
        ("analyze hypercube --dimension 11 --bound exact", 2),
        ("inspect shuffle --cards 4 --hitting 0,1,2,3", 2),
        ("prove independent-sets --graph cycle:6", 1),
        ("sample ising --graph torus:20x20 --beta 0.3 --steps 400 --seed 0", 1),
        ("sample matchings --graph petersen --seed 0", 1),
        ("sample walk --graph petersen --seed 0", 1),
        ("sweep hypercube --vary dimension=2..5", 3),
    ],
)
def test_each_command_writes_its_pictures(cli, tmp_path, line, count):
    assert cli(f"{line} --html", tmp_path / "r.html").status == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert len(pictures(page)) == count
    assert not re.search(r"(?:src|href)=\"(?!data:)", page)


def test_names_stay_text(graph, capsys):
    from mixwell.report.terminal import print_result

    walk = mixwell.inspect(mixwell.create("walk", graph=graph))
    print_result(walk)
    printed, page = capsys.readouterr().out, walk._repr_html_()
    assert all(name in printed for name in NAMES[:4])
    assert "\x1b" not in printed + page
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    (drawing,) = pictures(
        mixwell.sample(mixwell.create("ising", graph=graph, beta=0), seed=0)._repr_html_()
    ).values()
    assert {"[red]", "$\\frac$"} <= set(drawing.itertext())


def test_every_result_shows_in_a_notebook(tmp_path):
    cube = from_words("hypercube --dimension 2")
    mixwell.prove(cube).save(tmp_path / "c.json")
    results = {
        "Verified": mixwell.verify(tmp_path / "c.json"),
        "The count is 4": mixwell.count(cube),
        "Passed": mixwell.check(from_matrix([[1, 1], [1, 1]])),
        "Biased": mixwell.testing.audit_sampler([0] * 99, range(2)),
        "There is a proof": mixwell.threshold("ising", vary="beta", graph="torus:4x4"),
    }
    for answer, result in results.items():
        assert f"<h1>{answer}" in result._repr_html_()
        assert '"format_version": 1' in mixwell.to_json(result)


@pytest.mark.skipif(BROWSER is None, reason="Chromium is not installed")
def test_the_page_in_a_browser(graph, tmp_path):
    page = mixwell.to_html(mixwell.inspect(mixwell.create("walk", graph=graph)))
    (tmp_path / "r.html").write_text(page, encoding="utf-8")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", *offline, "--dump-dom"]
    command = [BROWSER, *options, (tmp_path / "r.html").as_uri()]
    parsed = subprocess.run(command, capture_output=True, timeout=90, check=True).stdout.decode()
    assert "<td>&lt;script&gt;alert(1)&lt;/script&gt;</td>" in parsed
    assert (parsed.count("<script"), parsed.count("<img")) == (0, 2)
