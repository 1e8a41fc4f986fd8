"""File formats: each reader turns the bytes of one document into paragraphs."""
