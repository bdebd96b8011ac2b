"""Finding the theorems that may help with a goal."""
