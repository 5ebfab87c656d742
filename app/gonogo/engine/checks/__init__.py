"""Done is checked: outputs, signals and quotes."""
