"""Serves a `MockVendor`: `python -m harness.servers MODULE:FUNCTION [PORT]`.

It prints its address, and serves until its input closes.
"""

import pkgutil
import sys

from harness.servers import MockVendor

respond, *port = sys.argv[1:]
with MockVendor(pkgutil.resolve_name(respond), port=int(*port), record=False) as vendor:
    print(vendor.url, flush=True)
    sys.stdin.read()
