"""The long-lived worker that answers the dock."""
