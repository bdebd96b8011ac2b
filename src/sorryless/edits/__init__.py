"""Judged proofs that wait, and the one way in which they reach the user's files."""
