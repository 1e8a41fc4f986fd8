"""Addresses: their spelling, the rules that judge them, and where a crawl begins."""
