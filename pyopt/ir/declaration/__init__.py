"""What an op's class is made of: fields, with the constraints on their types and the kinds of their attributes."""
