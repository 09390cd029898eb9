"""What is known about the ground, and how training draws on it."""
