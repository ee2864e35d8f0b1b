"""Trains a model on a manifest. `facsfast.training` is the recipe of the shipped one."""
