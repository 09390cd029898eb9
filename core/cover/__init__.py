"""How much of each habitat there is: areas, individuals and edges, and their errors."""
