"""Prompt wording."""
