"""The only modules of the library that import torch. `Remote` opens them in its own process."""
