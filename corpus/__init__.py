"""Documents in, clean paragraphs out."""
