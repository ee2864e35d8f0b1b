"""Reruns the report's comparisons on a manifest."""
