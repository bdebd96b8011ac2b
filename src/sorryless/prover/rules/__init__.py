"""Proofs made of what is there already: the theorems in scope, and the proofs above the hole."""
