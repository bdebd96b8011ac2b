"""Inventing the lemmas that a proof needs. `docs/invention.md` describes the method.

Conjectures come from `lookalikes`, `generalisation` and `exploration`, in the terms of a
`vocabulary`. The `agenda` shares out the time among them, and `sketching` offers the result.
"""
