"""A run's writes to files, its branch, and the way back."""
