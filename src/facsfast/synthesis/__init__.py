"""Puts known expressions on real photographs, for training and as augmentation."""
