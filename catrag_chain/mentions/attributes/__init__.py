"""Finding stated attributes: descriptors in prose, ages, and labelled values in forms and tables."""
