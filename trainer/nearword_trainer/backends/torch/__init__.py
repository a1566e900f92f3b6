"""The torch back end: the corpus is read as usual, and the vectors train on a GPU.

`backend` starts a child process, which alone imports torch and this package's other modules.
Those must not import faiss, whose OpenMP clashes with torch's on macOS.
"""
