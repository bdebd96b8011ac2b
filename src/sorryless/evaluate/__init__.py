"""Running statements on small values. It finds suspects; only the judge convicts them.

The worker exports definitions as programs, and they run here as Python. One test then costs
microseconds, where asking Lean to reduce a term costs milliseconds.
"""
