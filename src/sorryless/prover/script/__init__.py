"""From a proof tree to the text of a fill."""
