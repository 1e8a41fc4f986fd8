"""Sentence and document classification."""
