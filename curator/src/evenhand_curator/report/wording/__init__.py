"""Figures in plain sentences. They are made from the figures alone, so they can leak nothing more."""
