"""Child processes that die with us."""
