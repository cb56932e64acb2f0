"""Reads case files: YAML text, then written fields, then expanded cases."""
