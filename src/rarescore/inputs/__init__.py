"""The one gate: arrays, frames, files and Spark become checked rows."""
