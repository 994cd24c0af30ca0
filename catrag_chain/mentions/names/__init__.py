"""Finding personal names."""
