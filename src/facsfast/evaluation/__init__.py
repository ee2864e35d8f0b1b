"""How well detectors do on people left out of training."""
