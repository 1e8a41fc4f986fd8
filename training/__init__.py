"""Pretraining and fine-tuning. This package reads files only, never the database."""
