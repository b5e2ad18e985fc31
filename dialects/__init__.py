"""The built-in dialects, one folder each. A dialect is imported when its name is first met."""
