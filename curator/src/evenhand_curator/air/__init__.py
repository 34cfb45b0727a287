"""The AIR case: fall prediction from borrowed aids, and a synthetic register shaped like its data."""
