"""Training the general sentiment classifier. See docs/sentiment-model.md."""
