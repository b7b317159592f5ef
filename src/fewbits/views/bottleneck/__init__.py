"""Pages of the information bottleneck."""
