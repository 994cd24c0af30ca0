"""Measuring accuracy and bias: items, runs, metrics, reports and the paper's experiments."""
