from importlib import import_module

for name in (
    "anthropic",
    "openai",
    "wcmatch.glob",
    "gonogo.cli.commands.running",
    "gonogo.engine.run.driver",
    "gonogo.guard.bash.judge",
    "gonogo.workspace.run_files",
    "tests.crash.harness",
):
    import_module(name)
