"""Compiles a driver for particular components, through numba's disk cache."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core.errors import NumbaError, NumbaWarning, UnsupportedBytecodeError

from mixwell.budget import fewer_collections
from mixwell.engine.jit.cache import cached
from mixwell.engine.jit.lowering import Lowering
from mixwell.engine.jit.pipelines import Allocates, Separate
from mixwell.errors import CompileError


def compile_driver(driver: Callable[..., Any], *arguments: Any) -> tuple[Any, list[Any]]:
    """The driver as machine code, and the arguments in the form that it takes them.

    Arrays pass through unchanged. A driver may return numbers only, as it may be compiled without
    reference counts.
    """
    function, lowered, key = Lowering().lower(driver, *arguments)
    return _machine_code(function, key, tuple(map(numba.typeof, lowered))), lowered


@cache
def _machine_code(function: FunctionType, key: str, signature: tuple[Any, ...]) -> Any:
    # Counting references slows a step several times over, so only steps that allocate get it.
    for allocates in False, True:
        # One cache file for each key, so that processes never write rival entries to one index.
        entry = FunctionType(function.__code__, function.__globals__)
        entry.__qualname__ = f"{function.__name__}_{key}_{allocates:d}"
        code = cached(entry, _nrt=allocates, pipeline_class=Separate, error_model="numpy")
        try:
            with warnings.catch_warnings(), fewer_collections():
                # A step that closes over a large array compiles, but cannot be cached.
                warnings.simplefilter("ignore", NumbaWarning)
                code.compile(signature)
            code.disable_compile()
            return code
        except (Allocates, NumbaError, UnsupportedBytecodeError) as error:
            failure = error
    raise CompileError(_explain(str(failure))) from failure


def _explain(message: str) -> str:
    """numba's innermost complaint, and the first line that it blames outside the engine."""
    message = re.sub(r"\x1b\[[\d;]*m", "", message)
    causes = re.findall(
        r"Failed in nopython mode pipeline.*\n\s*([^-\s].*)(?:\n\s*>>>(.*))?", message
    )
    cause = "".join(causes[-1]) if causes else message.strip().splitlines()[0]
    cause = re.sub(r"_[0-9a-f]{24}\b.*", "", cause)
    engine = {path.name for path in Path(__file__).parents[1].rglob("*.py")}
    places = re.findall(r'File "([^"]+)", line (\d+)', message)
    blamed = [f" at {file}:{line}" for file, line in places if Path(file).name not in engine]
    where = blamed[0] if blamed else ""
    advice = "change it, or else remove @kernel, or in a SiteChain set compiles = False"
    return f"the step cannot be compiled{where}: {cause[:200]}; {advice}"
