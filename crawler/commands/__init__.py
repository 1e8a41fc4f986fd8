"""Scrapy commands that take the place of the built-in ones of the same name."""
