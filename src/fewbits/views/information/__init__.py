"""Pages for mutual information."""
