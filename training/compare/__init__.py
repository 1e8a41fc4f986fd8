"""Several models on several data sets, as one table."""
