"""What a release hides and what it costs, measured on the audit rows."""
