"""Models of whole texts: classifiers, language models and pretrained transformers."""
