"""Releases that divide people into a few segments: balancing and merging those, and a typical row for each."""
