"""Files to typed cohorts."""
