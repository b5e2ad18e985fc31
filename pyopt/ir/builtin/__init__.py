"""The builtin types and attributes, and their text."""
