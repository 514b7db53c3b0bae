"""Draws and formats `Results`. Nothing here computes a figure."""
