"""Measurements. Run each from the clone: `python -m benchmarks.NAME`."""
