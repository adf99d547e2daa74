"""Adapters for the tools that people train with. Each imports its tool only when used."""
