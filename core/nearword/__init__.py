"""Word vectors and the questions you can ask of them."""
