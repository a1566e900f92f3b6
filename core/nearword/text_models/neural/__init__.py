"""The only modules of the library that import torch. They run in a child process."""
