"""Predictions to Results: metrics, comparisons, cohort tables, findings and privacy."""
