"""report.html: one file that needs no network, built from a run's folder."""
