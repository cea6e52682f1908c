"""Constraints that users write: each says which traced values must be zero. Start at `base`."""
