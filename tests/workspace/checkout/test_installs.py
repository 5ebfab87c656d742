from tests.workspace.conftest import run


async def test_a_restarted_task_keeps_the_installs_that_it_started_with(site, either_way):
    site.commit({".gitignore": "node_modules\n"})
    site.write({"node_modules/users": ""})

    async def install(name):
        workspace = site.workspace(commit=True)
        await run(workspace, f"touch node_modules/{name}")
        await workspace.hand_on_installs()

    await install("earlier")
    first = site.workspace(commit=True, name="task")
    await first.open()
    await install("later")
    (first.checkout.tree / "new").touch()
    restarted = site.workspace(commit=True, name="task")
    assert (await run(restarted, "ls node_modules")).output.split() == ["earlier", "users"]
