"""Searching passages and re-ranking them so that no group crowds out another."""
