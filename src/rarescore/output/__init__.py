"""Terminal text, plots, the page and the workbook. They show values and compute none."""
