"""Shrinks a program for as long as it keeps some property."""
