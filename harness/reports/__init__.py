"""Renders a saved run for people and for CI systems."""
