"""From replies to documents and links. Nothing here sends a request."""
