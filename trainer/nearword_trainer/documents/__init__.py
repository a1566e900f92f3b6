"""Extracting paragraphs from PDFs, Word files, markup and other documents.

`formats` lists the readers, and `extraction` runs them on every core.
"""
