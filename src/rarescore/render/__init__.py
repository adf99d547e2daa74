"""Each output walks a report, and knows no kind of result."""
