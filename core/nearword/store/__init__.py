"""The model directory: its manifest, and reading and writing it safely."""
