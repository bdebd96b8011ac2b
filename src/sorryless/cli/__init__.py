"""The command line: flags in, API call, report out. It holds no logic."""
