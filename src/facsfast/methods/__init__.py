"""The methods that the report compares. None of them is part of the per-frame core."""
