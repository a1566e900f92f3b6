"""The questions that a pretrained encoder such as BERT answers."""
