"""What several experiments share: the settings, data and scores of a task."""
