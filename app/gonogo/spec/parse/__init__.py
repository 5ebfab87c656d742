"""TOML, YAML and front matter as data with line numbers."""
