"""The small passes that stand between the large ones."""
