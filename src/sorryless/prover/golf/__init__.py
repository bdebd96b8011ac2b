"""Making a finished proof shorter, or cheaper."""
