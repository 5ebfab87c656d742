"""The files that users write, parsed and checked into frozen models."""
