"""Frozen, typed answers with their findings and verdicts. Nothing here knows any wording."""
