"""Reimplementations of the four methods that the paper compares itself with."""
