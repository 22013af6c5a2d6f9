import subprocess
import sys

import pytest


def test_the_scaffold_passes_its_own_tests(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("new card-trick").status == 0
    command = [sys.executable, "-m", "pytest", "-q", "-o", "pythonpath=src"]
    ran = subprocess.run(command, cwd="card-trick", capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout
    source = "card-trick/src/mixwell_card_trick/__init__.py:CardTrick"
    assert cli(f"analyze {source} --length 2 --json").json["mixing_time"]["upper"] == 1
    assert "file exists" in cli("new card-trick").err


@pytest.mark.parametrize("name", ["../up", "9lives", "ising", "plugins", "'a b'"])
def test_names_that_will_not_do(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert (cli(f"new {name}").status, list(tmp_path.iterdir())) == (2, [])
