"""Rates by group, their intervals, and the verdict."""
