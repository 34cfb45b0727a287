"""What crosses between the curator and the vendor: bundles, signatures, predictions and errors."""

__version__ = "0.3.0"
