"""Intervals and tests. docs/intervals.md gives each method and its measured coverage."""
