"""Best-first search over saved goals."""
