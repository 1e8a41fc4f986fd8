"""Annotated text in each format. This module stays light, so the command line can import it."""

from enum import StrEnum


class OutputFormat(StrEnum):
    TSV = "tsv"
    BRAT = "brat"
    JSONL = "jsonl"
    XLSX = "xlsx"
