"""Transport: each person keeps a row of their own, changed as little as hides the group."""
