"""Settings, the model registry, and what a project says about itself."""
