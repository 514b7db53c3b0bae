"""Pure functions on arrays, which know nothing of specs or models."""
