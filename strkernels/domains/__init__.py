"""Finding domains within whole proteins."""
