"""Pages for the results in `fewbits.sequences`."""
