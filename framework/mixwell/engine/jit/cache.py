"""numba's disk cache, which here only ever saves time: if it fails, the code is compiled afresh."""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress

import numba
from numba.core import serialize
from numba.core.base import BaseContext
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.typing import Signature


class _WithDigest(CompileResultCacheImpl):  # type: ignore[misc]
    """Machine code stored with its digest, as damaged code may still load, and then mislead."""

    def reduce(self, result: CompileResult) -> tuple[bytes, bytes]:
        payload = serialize.dumps(super().reduce(result))
        return hashlib.sha256(payload).digest(), payload

    def rebuild(self, context: BaseContext, stored: tuple[bytes, bytes]) -> CompileResult | None:
        digest, payload = stored
        if hashlib.sha256(payload).digest() != digest:
            return None
        return super().rebuild(context, pickle.loads(payload))


class _Forgiving(FunctionCache):  # type: ignore[misc]
    _impl_class = _WithDigest

    def load_overload(self, signature: Signature, context: BaseContext) -> CompileResult | None:
        try:
            return super().load_overload(signature, context)
        except Exception:
            # A damaged file can raise anything. An empty index lets the new code be saved.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Signature, result: CompileResult) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)


def cached(function: Callable[..., object], **options: object) -> Dispatcher:
    """`numba.njit`, through the cache if any folder can hold one."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
    with suppress(RuntimeError, OSError):
        dispatcher._cache = _Forgiving(function)
    return dispatcher
