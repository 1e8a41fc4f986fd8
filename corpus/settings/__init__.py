"""The settings of the corpus stages. Light to import, so the command line can show them."""
