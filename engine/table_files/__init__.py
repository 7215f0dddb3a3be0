"""Reads a table that a user supplies (CSV, TSV, JSON, JSON Lines or XLSX) into numbered rows."""
