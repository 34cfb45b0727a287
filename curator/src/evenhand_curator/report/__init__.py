"""Self-contained HTML reports and their JSON twins."""
