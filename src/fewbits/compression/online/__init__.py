"""The `online` model: a neural network that learns as it codes, mixed with `mix`."""
