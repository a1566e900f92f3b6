"""What skip-gram and CBOW share: blocks of windows, and two ways to train them on many threads."""
