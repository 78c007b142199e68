"""Verdicts, suggestions and advice, computed from a `Site`."""
