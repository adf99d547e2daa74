"""One module a section. Each owns its JSON, tables, charts and sentences."""
