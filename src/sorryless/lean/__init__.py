"""Talking to Lean: the toolchain, Lake, and the worker with its pool."""
