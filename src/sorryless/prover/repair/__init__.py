"""Repairing a broken proof with as little change as will do."""
