"""Language models try to stump each other with verifiable questions, and judges keep score.

The names in `__all__` are the public API. Everything under `engine`, `cli` and `tui` may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from livingarena.engine import VERSION
from livingarena.engine.errors import ArenaError

if TYPE_CHECKING:
    from livingarena.api import (
        Arena,
        Results,
        RunProgress,
        estimate,
        load_arena,
        open_session,
        run,
        run_async,
    )

__version__ = VERSION
__all__ = [
    "Arena",
    "ArenaError",
    "Results",
    "RunProgress",
    "estimate",
    "load_arena",
    "open_session",
    "run",
    "run_async",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On first use, since the commands import this package too and must start at once.
        if name in __all__:
            return getattr(import_module("livingarena.api"), name)
        raise AttributeError(f"module 'livingarena' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
