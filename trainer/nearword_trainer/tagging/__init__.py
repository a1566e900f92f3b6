"""Training taggers, which label the words of a text."""
