"""Jobs on a whole model: import, export, debias, distil, verify and roll back."""
