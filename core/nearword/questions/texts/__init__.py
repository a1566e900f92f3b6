"""Questions about texts: labels, tags, answers and surprisal."""
