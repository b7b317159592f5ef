"""Pages for bandits."""
