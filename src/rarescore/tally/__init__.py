"""Cuts, counting and merging: the only code that loops over rows."""
