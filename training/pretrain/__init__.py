"""Domain-adaptive masked language modelling."""
