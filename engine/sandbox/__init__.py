"""Runs untrusted programs in CPython on WebAssembly, with no files, network, environment or clock."""
