"""Word vectors: training fastText, and reading and judging any."""
