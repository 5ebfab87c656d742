"""The first screen: start a run, or open one."""
