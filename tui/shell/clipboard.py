"""A second way to the clipboard, for terminals that ignore OSC 52, such as Apple's and GNOME's."""

import os
import shutil
import subprocess
from contextlib import suppress

_TOOLS = (
    (("pbcopy",), ""),
    (("wl-copy",), "WAYLAND_DISPLAY"),
    (("xclip", "-selection", "clipboard"), "DISPLAY"),
    (("xsel", "--clipboard", "--input"), "DISPLAY"),
)


def copy_natively(text: str) -> None:
    """Over SSH it does nothing: the clipboard here is not the user's."""
    if "SSH_CONNECTION" in os.environ:
        return
    for command, needs in _TOOLS:
        if shutil.which(command[0]) and (not needs or os.environ.get(needs)):
            with suppress(OSError, subprocess.TimeoutExpired):
                quiet = subprocess.DEVNULL
                subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=5)
            return
