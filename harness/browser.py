"""Launches the installed Chromium with its background networking turned off."""

import shutil

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def chromium(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
