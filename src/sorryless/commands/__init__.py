"""The host, and the whole course of each command."""
