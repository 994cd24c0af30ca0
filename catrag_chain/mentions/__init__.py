"""Where text mentions people and their attributes, and how to mask or exchange those mentions."""
