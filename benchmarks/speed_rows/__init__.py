"""The rows of speed.py. Each group is a module with `rows(bench) -> Iterator[Row]`."""
