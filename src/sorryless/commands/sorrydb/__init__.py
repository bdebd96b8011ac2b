"""Listing holes as SorryDB's records, and answering such records."""
