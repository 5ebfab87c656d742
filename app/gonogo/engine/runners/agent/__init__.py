"""gonogo's own agent loop."""
