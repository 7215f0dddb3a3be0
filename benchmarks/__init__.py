"""The benchmarks, each of which is run as `python -m benchmarks.NAME`."""
