"""Puts known expressions on real photographs, for training and for the demonstration clip."""
