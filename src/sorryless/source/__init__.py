"""The user's files: reading them, splicing proofs in byte for byte, and writing them safely."""
