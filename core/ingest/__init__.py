"""Read field data: tables of quadrat cover, and the exports of annotation tools."""
