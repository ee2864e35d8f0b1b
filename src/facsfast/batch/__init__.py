"""Many files: finding and naming them, sharing out the work, and publishing its results."""
