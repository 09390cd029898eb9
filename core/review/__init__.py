"""Reviewing a map: patches in confidence tiers, and decisions turned into labels."""
