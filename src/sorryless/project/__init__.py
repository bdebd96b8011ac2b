"""A project as a run sees it: its files and buffers, its modules, and the pool of workers."""
