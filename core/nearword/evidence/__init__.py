"""The text behind an answer, for models trained with --keep-text."""
