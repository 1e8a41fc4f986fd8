"""Word's DOCX, as it reads with all tracked changes accepted."""
