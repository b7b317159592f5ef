"""Compression with a pretrained language model, whose inference is exact to the bit."""
