"""The gate that keeps a project proved. `docs/ci.md` describes it."""
