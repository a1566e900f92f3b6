"""A loaded model, and the kinds of optional part that it may hold."""
