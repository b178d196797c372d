"""Measures what profport is worth, and what it costs. `python3 -m bench --help` lists the commands."""
