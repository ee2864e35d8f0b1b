"""The page on which codes are checked and corrected."""
