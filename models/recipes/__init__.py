"""The papers' networks, and their own ways of training them."""
