"""`repair`: quick fixes, then rounds of search at ever wider holes."""
