"""The one way in: arrays, frames, files and Spark become checked rows."""
