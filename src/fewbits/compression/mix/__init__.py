"""The `mix` model: a context mixer over bytes, in integers."""
