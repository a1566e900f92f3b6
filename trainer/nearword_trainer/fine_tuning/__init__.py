"""Fine-tuning a pretrained transformer, for any task. torch is loaded only in child processes."""
