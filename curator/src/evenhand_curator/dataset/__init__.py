"""A table under its settings: groups, outcomes and people."""
