"""Lets numba compile a comprehension that has a condition, on Python 3.13 and later.

Python guards a comprehension with an entry in the exception table, which numba knows to drop. A
condition splits that entry at its jumps, and numba then takes the pieces for a `try` statement.
"""

from __future__ import annotations

import dis
import re
from collections.abc import Iterator
from types import CodeType
from typing import Any

_ONLY_JUMPS = re.compile("(POP_)?JUMP_.*|NOT_TAKEN|NOP|EXTENDED_ARG")
# In the table, a number is written six bits to a byte, with these flags above them.
_MORE_BYTES, _STARTS_ENTRY = 64, 128


def with_whole_handlers(code: CodeType) -> CodeType:
    """The same code, with each handler's pieces joined across the jumps between them."""
    bytecode: Any = dis.Bytecode(code)
    risky = [step.offset for step in bytecode if not _ONLY_JUMPS.fullmatch(step.opname)]
    joined: list[Any] = []
    for entry in bytecode.exception_entries:
        last = joined[-1] if joined else None
        same_handler = last is not None and (last.target, last.depth) == (entry.target, entry.depth)
        if last and same_handler and not any(last.end <= offset < entry.start for offset in risky):
            joined[-1] = last._replace(end=entry.end)
        else:
            joined.append(entry)
    inner = (with_whole_handlers(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    table = bytes(byte for entry in joined for byte in _encoded(entry))
    return code.replace(co_exceptiontable=table, co_consts=tuple(inner))


def _encoded(entry: Any) -> Iterator[int]:
    length, flag = entry.end - entry.start, _STARTS_ENTRY
    for number in entry.start // 2, length // 2, entry.target // 2, 2 * entry.depth + entry.lasti:
        for shift in range(max(0, number.bit_length() - 1) // 6 * 6, -1, -6):
            yield flag | (_MORE_BYTES if shift else 0) | number >> shift & 63
            flag = 0
