"""Compiles a step. Nothing else imports numba or llvmlite."""

import numba

from mixwell.errors import CompileError

if numba.config.DISABLE_JIT:
    raise CompileError(
        "this work needs numba's compiler, which NUMBA_DISABLE_JIT turns off; unset it"
    )
