"""Language models: a model's own LSTM, and pretrained causal transformers."""
