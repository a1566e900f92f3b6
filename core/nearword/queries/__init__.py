"""The questions a model answers. Each is a function of the model, bound as its method."""
