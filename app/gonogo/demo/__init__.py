"""Missions on a bundled project, with a scripted model."""
