"""The analyses as figures and findings, which every output draws."""
