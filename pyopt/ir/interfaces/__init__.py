"""What an op can inherit, and so what a pass can ask of an op whose dialect it does not know."""
