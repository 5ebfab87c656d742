"""A run's commits: kept apart from the user's repository, merged, and brought back."""
