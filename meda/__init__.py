"""From a list of sources to a medical language model."""
