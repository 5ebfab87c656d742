"""A real MCP server: over stdio, or over HTTP when given a listening socket's descriptor."""

import os
import subprocess
import sys

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("tracker", instructions="Add before you ask.")


@server.tool(name="issues.add")
def add(a: int, b: int) -> str:
    """Adds two numbers."""
    print("noise", file=sys.stderr)
    return str(a + b)


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def spawn() -> str:
    return str(subprocess.Popen(["sleep", "100"], start_new_session=True).pid)


@server.tool()
def hang(log: str, mark: str) -> None:
    daemon = [sys.executable, "-c", "import time; time.sleep(100)", "daemon", mark]
    child = subprocess.Popen(daemon, start_new_session=True)
    with open(log, "a") as file:
        print(os.getpid(), file=file)
    child.wait()


@server.tool()
def crash() -> str:
    os._exit(1)


@server.tool()
def caller(context: Context) -> str:
    return context.request_context.request.headers["authorization"]


if sys.argv[1:]:
    import uvicorn

    uvicorn.run(server.streamable_http_app(), fd=int(sys.argv[1]), log_level="error")
else:
    server.run()
