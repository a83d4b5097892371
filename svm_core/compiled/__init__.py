"""What compiled code is built from: the compiler's settings, and vector registers."""
