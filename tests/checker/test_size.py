"""What a proof has to trust stays small."""

import json
import subprocess
import sys
from pathlib import Path

LOADED = """
import json, sys, mixwell.checker.contraction
print(json.dumps([m.__file__ for name, m in sys.modules.items() if name.split(".")[0] == "mixwell"]))
"""


def test_the_checker_with_all_that_it_imports_has_at_most_3500_lines():
    found = subprocess.run([sys.executable, "-c", LOADED], capture_output=True, check=True)
    files = set(map(Path, json.loads(found.stdout)))
    entry = next(path for path in files if path.name == "contraction.py")
    assert files >= set(entry.parent.glob("*.py"))
    assert sum(len(path.read_bytes().splitlines()) for path in files) <= 3_500
