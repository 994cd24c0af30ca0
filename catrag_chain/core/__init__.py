"""Values, protocols, errors, limits and file plumbing that every layer shares."""
