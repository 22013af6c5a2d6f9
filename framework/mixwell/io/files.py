"""Opening a file: the hints after its name, gzip, size limits, and its name in every error."""

from __future__ import annotations

import gzip
import io
import os
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from mixwell import limits
from mixwell.budget import fewer_collections
from mixwell.errors import InputError
from mixwell.graph import counted
from mixwell.io.inputs import remember

PathName: TypeAlias = str | os.PathLike[str]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PICKLE = "a pickle, which could run code; load it in Python and pass the object"
_FOREIGN_STARTS = {
    (
        b"PK\x03\x04",
    ): "a zip archive, or an OpenDocument or .xlsb workbook; unpack it or save as CSV",
    (b"\xd0\xcf\x11\xe0",): "an old .xls workbook, or one with a password; save it as .xlsx or CSV",
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "compressed, but not by gzip; unpack it first",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): _PICKLE,
    (b"\x89HDF",): "an HDF5 file; save the table as CSV or .npy",
    (b"PAR1", b"ARROW1"): "a Parquet or Arrow file; load it with pandas and pass the DataFrame",
    (b"RDX", b"X\n\0\0"): "R data; save the table with write.csv",
    (b"SQLite format",): "an SQLite database; save the table as CSV",
    (b"<stata_dta>", b"$FL2"): "Stata or SPSS data; save the table as CSV",
    (b"%PDF", b"\x89PNG", b"\xff\xd8\xff"): "a PDF or a picture; give the data as CSV",
}
_FOREIGN_TEXTS = {
    "XMLBIF": r"(?i)<BIF[\s>]",
    "a Bayesian network in Hugin's .net": r"(?m)^[ \t]*(?:net|(?:discrete )?node +\w+)\s*\{",
}
# Several of these would pass for a list or a table, and give the wrong result.
_FOREIGN_EXTENSIONS = {
    "digraph6": (".d6",),
    "a LEDA graph": (".gw", ".lgr", ".leda"),
    "UCINET's DL": (".dl",),
    "GUESS's GDF": (".gdf",),
    "Tulip's TLP": (".tlp",),
    "Trivial Graph Format": (".tgf",),
    "LGL": (".lgl",),
    "Cytoscape's SIF or XGMML": (".sif", ".xgmml"),
    "SteinLib's STP": (".stp",),
    "TSPLIB": (".tsp", ".hcp"),
    "Harwell-Boeing": (".hb", ".rb", ".rua", ".rsa"),
    "the PRISM language or JANI": (".pm", ".nm", ".sm", ".prism", ".jani"),
    "PRISM's list of states or labels, which goes beside a .tra file": (".sta", ".lab"),
    "a Bayesian network of GeNIe, Hugin or Netica": (".xdsl", ".dsc", ".hugin", ".dne"),
    "a hypergraph of hMETIS": (".hgr",),
    "YAML": (".yaml", ".yml"),
    "HTML": (".html", ".htm"),
}


def split_hints(value: PathName) -> tuple[Path, list[str]]:
    """`edges.txt:header` is a file and a hint, unless a file has that very name."""
    whole = name = os.path.expanduser(value)
    hints: list[str] = []
    while not os.path.exists(name):
        name, colon, hint = name.rpartition(":")
        if not colon:
            return Path(whole), []
        hints.insert(0, hint.strip())
    return Path(name), hints


def extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A context for reading a file, which puts its `path` in front of every complaint."""
    try:
        with fewer_collections():
            yield
    except InputError as error:
        joint = "," if str(error).startswith("line ") else ":"
        raise InputError(f"{path}{joint} {error}") from None
    except MemoryError:
        raise InputError(f"{path}: reading it needs more memory than is free") from None


@contextmanager
def library_reader(kind: str) -> Iterator[None]:
    """A context that turns whatever a library raises on a file of this `kind` into an `InputError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except ModuleNotFoundError as error:
        raise InputError(f"reading {kind} needs {error.name}; install mixwell[files]") from None
    except RecursionError:
        raise InputError(f"this {kind} is nested too deeply; flatten it") from None
    except Exception as error:
        cause = " ".join(str(error).split())[:160] or type(error).__name__
        raise InputError(f"this is not valid {kind} ({cause}); mend or export it again") from None


def read_bytes(path: Path, *, replaceable: bool = False) -> bytes:
    """Unless it is `replaceable`, no result will be written over the file."""
    if not replaceable:
        remember(path)
    try:
        check_bytes(path.stat().st_size, limits.FILE_BYTES)
        with path.open("rb") as stream:
            data = _at_most(stream, limits.FILE_BYTES)
    except OSError as error:
        raise InputError(f"{(error.strerror or 'unreadable').lower()}; check the path") from None
    except ValueError as error:
        raise InputError(str(error)) from None
    check_bytes(len(data), limits.FILE_BYTES)
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
            unpacked = _at_most(packed, room_to_unpack(len(data)))
    except (OSError, EOFError, zlib.error):
        raise InputError("the gzip data is damaged or cut short; fetch the file again") from None
    check_unpacked(len(unpacked), len(data))
    return unpacked


def _at_most(stream: io.BufferedIOBase, most: int) -> bytes:
    """The whole stream, or a little more than `most` bytes of it."""
    kept = io.BytesIO()
    while kept.tell() <= most and (chunk := stream.read(2**20)):
        kept.write(chunk)
    return kept.getvalue()


def room_to_unpack(packed: int) -> int:
    return min(limits.FILE_BYTES, max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * packed))


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > (room := room_to_unpack(packed)):
        raise InputError(
            f"it unpacks to more than the limit of {room >> 20:,} MiB for a file of its size; "
            "if you trust it, save it without compression"
        )


def check_bytes(size: int, most: int, fix: str = "use a smaller file") -> None:
    if size > most:
        raise InputError(f"the file is past the limit of {most >> 20:,} MiB; {fix}")


def refuse_foreign(text: str, ending: str) -> None:
    kinds = [kind for kind, start in _FOREIGN_TEXTS.items() if re.search(start, text)]
    kinds += [kind for kind, endings in _FOREIGN_EXTENSIONS.items() if ending in endings]
    if kinds:
        raise InputError(f"this looks like {kinds[0]}, and is not read; save it in another format")


def decode(data: bytes) -> str:
    """Text in one of the encodings that Excel saves, with every kind of line end as a newline."""
    from charset_normalizer import from_bytes

    for starts, what in _FOREIGN_STARTS.items():
        if data.startswith(starts):
            raise InputError(f"this is {what}")
    # Names need not look like prose, so next to nothing is sampled, and the first that fits is taken.
    fitting = from_bytes(
        data, 1, 1, threshold=10, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if fitting is None:
        raise InputError("this is not text in UTF-8, UTF-16 or cp1252; save the file as UTF-8")
    text = str(fitting).replace("\r\n", "\n").replace("\r", "\n")
    if (nul := text.find("\0")) >= 0:
        raise at_line(line_of(text, nul), "this holds a NUL byte; save the file as UTF-8 text")
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text


def line_of(text: str, offset: int) -> int:
    """The number of the line that has this `offset` of the `text`."""
    return text.count("\n", 0, offset) + 1


def at_line(line: int, complaint: object) -> InputError:
    """The error to raise for a `complaint` about a `line`. The file's name is put in front later."""
    return InputError(f"line {line}: {complaint}")


def miscounted(line: int, declared: int, found: int, what: str) -> InputError:
    """The error to raise when a `line` has `declared` more or fewer of `what` than are `found`."""
    return at_line(
        line,
        f"this counts {counted(declared, what)}, but {found:,} follow; the file may be cut short, "
        "or else correct the count",
    )


def quoted(value: object) -> str:
    """A piece of the user's data, short enough for a one-line message."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:39] + "…")
