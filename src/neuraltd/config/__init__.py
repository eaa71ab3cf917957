"""Read the config and check it, before any job starts."""
