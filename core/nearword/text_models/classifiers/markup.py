"""The name under which the trainer's `classifier/table.py` imports `strip_markup`."""

from nearword.text.markup import strip_markup

shown_text = strip_markup
