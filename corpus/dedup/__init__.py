"""Finding repeated paragraphs without ever merging two doses."""
