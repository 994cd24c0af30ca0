"""The embedding projection: fitting it, applying it, and baking it into a checkpoint."""
