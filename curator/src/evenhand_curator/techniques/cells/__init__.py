"""Releases made of a few cells: balancing people between them, merging them, and a typical row for each."""
