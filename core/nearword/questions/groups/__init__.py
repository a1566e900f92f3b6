"""How groups of documents differ in their use of words, from one model with kept text."""
