"""Records, alphabets, and sequences encoded for compiled code."""
