"""Pages for archives, distances and learning curves."""
