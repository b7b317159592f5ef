"""Pages for codes."""
