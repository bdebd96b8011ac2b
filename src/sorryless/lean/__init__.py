"""Talking to Lean: the toolchain, Lake, and typed requests to the worker."""
