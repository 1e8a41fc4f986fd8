"""The stages of `meda run`. Each imports its libraries only when it is checked or run."""
