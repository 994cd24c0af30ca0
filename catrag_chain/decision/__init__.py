"""From scores to an answer or an abstention."""
