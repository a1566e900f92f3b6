"""Training text classifiers. torch is loaded only in child processes."""
