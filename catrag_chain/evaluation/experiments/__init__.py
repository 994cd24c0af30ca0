"""The paper's three tables, measured on any model."""
