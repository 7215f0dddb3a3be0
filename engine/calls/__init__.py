"""One call: its endpoint, limits, budget and retries, and reading its reply."""
