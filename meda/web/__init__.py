"""The corpus browser of `meda serve`."""
