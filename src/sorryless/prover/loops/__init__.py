"""Finding the invariant of a loop. `docs/loops.md` describes the method."""
