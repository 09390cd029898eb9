"""Tables as people and spreadsheets really save them."""
