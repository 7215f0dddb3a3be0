"""The optional parts of an install, and the error that says how to add a missing one."""

import os
import shlex
import subprocess
import sys
from importlib.util import find_spec
from typing import Literal

from livingarena.engine.errors import ArenaError

Extra = Literal["code", "documents", "local"]

MODULES: dict[Extra, tuple[str, ...]] = {
    "code": ("componentize_py", "wasmtime"),
    "documents": ("anydoc", "pypdfium2"),
    "local": ("gguf", "huggingface_hub", "xllamacpp"),
}
"""The modules that each extra in pyproject.toml installs."""


def is_installed(extra: Extra) -> bool:
    """Whether the extra's modules can be found. None is imported, since some take seconds to load."""
    return all(find_spec(module) for module in MODULES[extra])


def require(extra: Extra, task: str) -> None:
    """Raises `ArenaError` if the extra is missing. `task` is what needs it, such as "Reading a.pdf"."""
    if not is_installed(extra):
        raise ArenaError(
            f'{task} needs the extra "{extra}", which is not installed.',
            f"Install it with: {install_command(extra)}",
        )


def install_command(extra: Extra) -> str:
    """The shell command that adds an extra to the environment that is running now.

    An installer takes the extra from the LivingArena that is already installed, wherever that came from.
    """
    # An environment that uv made has no pip.
    installer = [sys.executable, "-m", "pip", "install"]
    if not find_spec("pip"):
        installer = ["uv", "pip", "install", "--python", sys.executable]
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f'{quoted(installer)} "livingarena[{extra}]"'
