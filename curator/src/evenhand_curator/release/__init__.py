"""The hand-over as computation: split, sanitise, certify, and join predictions back."""
