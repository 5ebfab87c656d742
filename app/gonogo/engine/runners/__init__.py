"""A runner decides a task's next step, and acts only through the task's host."""
