"""Coded pictures and video: manifests, their converters, and cached measurements of their faces."""
