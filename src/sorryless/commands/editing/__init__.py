"""What is done for an editor, on a text that need not be saved. Nothing here writes a file."""
