"""Proving with a model or a coding agent. `docs/models.md` describes it."""
