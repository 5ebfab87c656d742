from importlib import import_module

for name in (
    "anthropic",
    "openai",
    "wcmatch.glob",
    "gonogo.cli.running",
    "gonogo.engine.drive",
    "gonogo.guard.commands",
    "gonogo.workspace.branch",
    "tests.crash.harness",
):
    import_module(name)
