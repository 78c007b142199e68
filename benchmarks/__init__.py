"""Accuracy and speed measurements: see docs/benchmarks.md."""
