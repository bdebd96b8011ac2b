"""One self-contained page about a project's plan, and a server that keeps it live."""
