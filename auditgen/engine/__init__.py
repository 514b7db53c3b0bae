"""Plans the fits, runs them, and turns their scores into predictions."""
