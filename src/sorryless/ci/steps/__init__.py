"""The user's own steps: their order, running them, and emitting them as a script or workflow."""
