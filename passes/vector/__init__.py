"""Passes that bring vector ops down to those on one row."""
