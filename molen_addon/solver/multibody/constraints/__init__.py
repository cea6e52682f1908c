"""Constraints: each says which traced values must be zero, and the solver does the rest."""
