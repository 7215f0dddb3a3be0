"""Loads a model into llama.cpp, through the xllamacpp package."""

import os
import secrets
from pathlib import Path
from typing import Any

from livingarena.engine.errors import ArenaError

THREADS_VARIABLE = "LIVINGARENA_LOCAL_THREADS"


def threads() -> int:
    """Returns how many CPU threads llama.cpp should use."""
    if wanted := os.environ.get(THREADS_VARIABLE, "").strip():
        if not wanted.isdecimal() or not 1 <= int(wanted) <= 512:
            raise ArenaError(f"{THREADS_VARIABLE} is not a number of threads.", "Set it to one, such as 4.")
        return int(wanted)
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Every step waits for the slowest thread, so second hardware threads and slow cores are left alone.
    return min(cpus, max(4, cpus // 2), 16)


def load(path: Path, context: int, key: str | None = None) -> Any:
    """Loads a GGUF file as an `xllamacpp.Server`.

    The server always listens on a loopback port, so it is given a key, which is random by default.
    """
    try:
        import xllamacpp
    except ImportError as error:
        raise ArenaError(
            f"The local runtime cannot start: {error}.",
            "Install xllamacpp again; on Linux it also needs OpenMP (libgomp1 on Debian and Ubuntu).",
        ) from None
    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.n_ctx = context
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads()
    # A call can be cancelled between batches.
    params.n_batch = params.n_ubatch = 128
    # One call runs at a time. This cache keeps each role's prompt, so only new text is processed.
    params.n_parallel = 1
    params.cache_ram_mib = 768
    params.warmup = False
    params.verbosity = 1
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key or secrets.token_urlsafe()]
    params.ui = False
    params.n_threads_http = 1
    return xllamacpp.Server(params)
