"""The tools of `sorryless mcp`: the prover's own, for any theorem of a project that may change."""
