"""All that differs by operating system: processes, pipes, memory, the sandbox and git."""
