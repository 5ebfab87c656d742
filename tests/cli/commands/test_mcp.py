from tests.support.provider import calls, submits
from tests.tools.mcp.test_remote import Authority, browser, serving  # noqa: F401


def test_a_run_uses_a_sign_in_and_no_token_is_sent_or_stored(project, gonogo, browser):  # noqa: F811
    authority, run = Authority(), ("run", "-a", "w", "--headless", "--allow", "mcp__wiki", "Go")
    project.agent("w", tools=["mcp__wiki"])
    asking = calls(("mcp__wiki__header", {"name": "authorization"}))
    provider = project.serve({"w": [asking, submits()]})
    with serving(authority.app) as origin:
        project.settings(f'[mcp.wiki]\nurl = "{origin}/mcp"')
        assert "gonogo mcp login wiki" in gonogo(*run, expect=2).err
        assert "Signed in" in gonogo("mcp", "login", "wiki").err
        gonogo(*run)
        (token,) = authority.access
        assert provider.requests[-1].last == "It is Bearer [secret]"
        assert token not in gonogo("export", "last", "--format", "jsonl").out
        assert "Signed out" in gonogo("mcp", "logout", "wiki").err
        gonogo(*run, expect=2)


def test_a_server_that_lets_no_client_register_says_what_to_set(project, gonogo):
    with serving(lambda origin: Authority().app(origin, registers=False)) as origin:
        project.settings(f'[mcp.wiki]\nurl = "{origin}/mcp"')
        assert "client_id" in gonogo("mcp", "login", "wiki", expect=2).err
