"""Finding mentions of diseases and other entities in text."""
