"""What users hold: evaluations, points, comparisons, segments and their findings."""
