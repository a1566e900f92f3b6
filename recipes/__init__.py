"""Commands that rebuild the weights which the package ships."""
