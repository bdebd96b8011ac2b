"""Models and coding agents: their clients, their prompts and what they cost. None knows Lean."""
