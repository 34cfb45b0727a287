"""From a file or DataFrame to typed features, groups, outcomes and people."""
