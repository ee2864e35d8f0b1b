"""The files that one pass over a video can write."""
