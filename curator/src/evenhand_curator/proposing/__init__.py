"""Proposing a role for every column of a register."""
