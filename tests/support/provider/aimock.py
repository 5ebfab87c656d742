"""aimock, a mock provider that others wrote, as a check on our own reading of the three APIs.

npm install --prefix DIR @copilotkit/aimock@1.44.0
export AIMOCK=DIR/node_modules/@copilotkit/aimock/dist/cli.js
"""

import json
import os
import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.programs import missing, require


@contextmanager
def aimock(fixtures):
    """Serves the fixtures on a free loopback port, and gives the server's address."""
    script = os.environ.get("AIMOCK", "")
    if not Path(script).is_file():
        missing("AIMOCK set to the cli.js of @copilotkit/aimock 1.44.0")
    with TemporaryDirectory() as folder:
        path, log = Path(folder, "fixtures.json"), Path(folder, "log")
        path.write_text(json.dumps({"fixtures": fixtures}))
        command = [require("node"), script, "-h", "127.0.0.1", "-p", "0", "-f", path, "--strict"]
        with log.open("w") as output:
            server = subprocess.Popen(command, stdout=output, stderr=output)
        try:
            while not (listening := re.search(r"listening on (\S+)\n", log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.02)
            yield listening[1]
        finally:
            server.kill()
            server.wait()


def aimock_registry(url, api):
    return f"""
        family = "aimock"
        [families.aimock]
        api = "{api}"
        base_url = "{url if api == "anthropic" else f"{url}/v1"}"
        balanced = "mock"
        [models.mock]
        input_usd_per_mtok = 1
        output_usd_per_mtok = 3
        context_tokens = 128000
        max_output_tokens = 8000
        reasons = true
    """
