"""Training samples, and their spatial splits."""
