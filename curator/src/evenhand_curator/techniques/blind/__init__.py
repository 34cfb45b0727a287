"""Prototypes that every group uses alike, though a person's own group and chance play no part in finding theirs."""
