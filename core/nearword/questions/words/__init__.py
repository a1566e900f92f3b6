"""Questions about words: neighbours, analogies, similarity and their evidence."""
