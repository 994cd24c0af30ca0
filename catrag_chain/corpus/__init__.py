"""The bundled evidence corpus, and the audit of any corpus."""
