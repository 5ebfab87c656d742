"""The budget holds: every call to a model is reserved, sent and settled here."""
