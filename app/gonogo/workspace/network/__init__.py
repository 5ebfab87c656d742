"""How a sandboxed command reaches the hosts that it may, and no others."""
