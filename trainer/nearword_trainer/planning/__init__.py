"""A run's options, checked and completed before any work starts."""
