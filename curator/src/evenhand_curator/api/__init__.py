"""The functions for notebooks and scripts: computation joined to its reports, with nothing stored or signed."""
