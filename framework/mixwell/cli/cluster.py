"""`--scheduler`."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mixwell.cli.progress import note
from mixwell.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Executor

_CONNECT_SECONDS = 5


@contextmanager
def executor_at(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask; install mixwell with its extra [cluster]"
        ) from None
    # A lost scheduler is reported in one line of our own.
    for handler in logging.getLogger("distributed").handlers:
        handler.setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise InputError(
            f"no Dask scheduler answers at {address}; `dask scheduler` starts one"
        ) from None
    with client:
        if not client.nthreads():
            note(f"waiting for a worker; `dask worker {address}` starts one")
        yield client.get_executor(pure=False)
