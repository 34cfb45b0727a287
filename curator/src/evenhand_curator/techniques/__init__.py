"""One technique a file, all behind the interface in `base`."""
