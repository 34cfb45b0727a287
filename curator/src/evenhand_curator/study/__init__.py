"""Comparing techniques and models by cross-validation, and getting to know the data."""
