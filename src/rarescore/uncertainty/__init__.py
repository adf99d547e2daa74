"""Intervals and tests. docs/methods/intervals.md gives each method and its measured coverage."""
