"""Passes that create, transform and lower linalg ops."""
