"""Language models, local and hosted, behind one protocol."""
