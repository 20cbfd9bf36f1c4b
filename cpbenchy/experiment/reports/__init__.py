"""Results for people to read: tables, and one HTML page."""
