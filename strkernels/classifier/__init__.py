"""The sequence classifier and its model file."""
