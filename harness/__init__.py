"""Tools that the tests and the benchmarks share: mock servers, a virtual clock, and players of known
strength.
"""
