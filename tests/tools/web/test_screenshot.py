import base64
import struct

import pytest

from gonogo.tools.web.screenshot import browser_problem
from tests.support.programs import missing

FORM = """<title>Shop</title><input id="who"><p id="out"></p><p hidden>unseen</p>
<button onclick="out.innerText = 'Hello ' + who.value; oops()">Save</button>
"""


@pytest.fixture
def task(project, site, dns):
    if problem := browser_problem():
        missing(problem)
    return project.task([f"screenshot(domain:{site.host})"])


def size_of(outcome):
    return struct.unpack(">II", base64.b64decode(outcome.images[0].base64)[16:24])


async def test_steps_run_and_the_page_comes_back_as_picture_text_and_errors(task, site):
    steps = [{"fill": "#who", "text": "Ada"}, {"click": "text=Save"}]
    url = site.serve("/", FORM)
    outcome = await task.call("screenshot", url=url, steps=steps, width=400, height=300)
    assert not outcome.is_error
    assert size_of(outcome) == (400, 300)
    assert "Hello Ada" in outcome.text
    assert "oops is not defined" in outcome.text
    assert "unseen" not in outcome.text


async def test_the_pages_own_requests_obey_the_address_guard(task, site, other_site):
    target = other_site.serve("/", "private")
    named = f"cdn.test:{other_site.server_port}"
    site.serve("/hop", status=302, Location=target)
    page = f"""<img src="{target}"><iframe src="/hop"></iframe><img src="http://{named}/">
    <script>new WebSocket("ws://{other_site.host}/")</script><div style="height:9000px">A</div>"""
    task.granted.append("screenshot")
    outcome = await task.call("screenshot", url=site.serve("/", page), full_page=True)
    assert other_site.requests == []
    notice = outcome.text.rpartition("\n")[2]
    assert other_site.host in notice
    assert named in notice
    assert size_of(outcome) == (1280, 4000)


async def test_a_redirect_to_another_local_port_is_refused(task, site, other_site):
    url = site.serve("/", status=302, Location=other_site.serve("/", "private"))
    outcome = await task.call("screenshot", url=url)
    assert outcome.rule
    assert (other_site.requests, outcome.images) == ([], ())


async def test_a_failed_step_still_shows_the_page(task, site):
    outcome = await task.call("screenshot", url=site.serve("/", FORM), steps=[{"fill": "#out"}])
    assert outcome.is_error
    assert outcome.text.startswith("Step 1 (#out) failed")
    assert outcome.images
