"""A release in service: monitoring, adjusting a failed model, and explaining a score."""
