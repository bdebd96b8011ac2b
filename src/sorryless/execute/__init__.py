"""A job as plain data, the process that runs it, and the local and cluster executors."""
