"""Making one call to a model: rate limits, the budget, retries, and reading the reply."""
