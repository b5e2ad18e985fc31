"""Compares two programs, by running both on the same inputs."""
