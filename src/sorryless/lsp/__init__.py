"""The language server. It alone knows the protocol."""
