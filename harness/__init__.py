"""What the tests and the benchmarks both stand on: servers, a virtual clock, and fields with known truth."""
