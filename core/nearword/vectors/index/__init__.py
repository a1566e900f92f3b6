"""Finding the nearest rows: by a scan, by FAISS, or from a table made in advance."""
