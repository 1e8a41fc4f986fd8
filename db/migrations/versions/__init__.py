"""One module a revision, named `vNNNN_what.py` after its revision number."""
