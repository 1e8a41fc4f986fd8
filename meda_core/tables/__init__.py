"""Users' tables in each format. They may be patient records, so no message quotes them."""
