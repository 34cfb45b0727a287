"""All that is stored in `.curator/`."""
