"""Each oversized input is refused by name, in a process that has little memory and time."""

import gzip
import io
import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest

CAPPED = """
import json, resource, sys
import networkx, scipy.io, scipy.sparse
import mixwell.io
from mixwell.errors import InputError

resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for reader, value in json.load(sys.stdin):
    try:
        print("read", getattr(mixwell.io, reader)(value))
    except InputError as error:
        print(error)
"""
HUGE = 10**12


def zip_bomb(member="P.npy"):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, bytes(65 * 2**20))
    return stream.getvalue()


def matlab_bomb():
    packed = zlib.compress(bytes(65 * 2**20))
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed


def hollow_array():
    stream = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (HUGE, HUGE)}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
def test_oversized_inputs(write):
    names = "complete:10000000 torus:99999x99999 regular:9999,999998 barabasi:9999999,99"
    hollow_file = write("", "hollow.txt")
    os.truncate(hollow_file, 2**31 + 1)
    banner = "%%MatrixMarket matrix coordinate real general\n"
    coprime = ",".join(f"1/{10**400 + k}" for k in range(200))
    graphs = [
        *names.split(),
        f"path:{HUGE}",
        hollow_file,
        write(f"p edge {HUGE} 0", "a.col"),
        write(f"{HUGE}\n1 2\n", "counted.txt"),
        write(f"{banner}{HUGE} {HUGE} 0\n", "a.mtx"),
        write(f"{HUGE} 0", "a.graph"),
        write(f"*Vertices {HUGE}", "a.net"),
        write("graph {" + "{" * 30 + "}" * 31, "a.dot"),
        write(f"{banner}1 {HUGE} 0\n", "oblong.mtx"),
        write(":~~~~~~~~\n", "a.s6"),
        write(":~~??e|Y?\n", "ten-million.s6"),
        write('{"links": [], "nodes": [' + "{}," * 2 * 10**6 + "{}]}", "a.json"),
        write("<gexf >" + "<node/>" * (2 * 10**6 + 1), "a.gexf"),
        write("1 2 1e999999999\n", "weight.txt"),
        write(gzip.compress(bytes(2**20)) * 1200, "bomb.gz"),
    ]
    matrices = [
        write(f"{HUGE} 1\n0 0 1\n", "a.tra"),
        write(zip_bomb(), "bomb.npz"),
        write(zip_bomb("xl/workbook.xml"), "bomb.xlsx"),
        write(matlab_bomb(), "bomb.mat"),
        write(f"@type: DTMC\n@nr_states\n{HUGE}\n@model\n", "a.drn"),
        write("1e-999999999,1\n0,1\n", "tiny.csv"),
        write(("1" + "," * 10**6 + "\n") * 26, "wide.csv"),
        write("\n".join([coprime] * 200), "coprime.csv"),
    ]
    cases = [
        *(("as_graph", value, "limit") for value in graphs),
        *(("as_matrix", value, "limit") for value in matrices),
        ("as_matrix", write(hollow_array(), "a.npy"), "too short"),
        ("as_graph", write(f"{banner}9 9 99999999\n", "b.mtx"), "but 0 follow"),
        ("read_factors", write(f"p cnf {HUGE} 0", "a.cnf"), "to 20,000,000"),
        ("read_factors", write(f"MARKOV {HUGE}", "a.uai"), "to 20,000,000"),
        ("read_factors", write("MARKOV 2 999999 999999 1 2 0 1", "b.uai"), "limit"),
    ]
    run = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps([case[:2] for case in cases]),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert run.returncode == 0, run.stderr
    for (_, value, cause), message in zip(cases, run.stdout.splitlines(), strict=True):
        assert cause in message.removeprefix(value)
