"""A run: finding the targets, scheduling jobs, writing proofs and auditing the result."""
