"""Runs IR."""
