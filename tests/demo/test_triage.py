import json
import subprocess
import sys
from pathlib import Path


def test_a_skeptic_overturns_a_stale_test_and_the_list_is_true(project, monkeypatch, tmp_path):
    monkeypatch.setenv("GONOGO_DEMO_PACE", "0")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    run = project.json("demo", "triage", "--headless")

    shop = Path(run["project"])
    records = json.loads((shop / run["report"]).with_suffix(".json").read_text())
    by_name = {record["test"].rpartition("::")[2]: record for record in records}
    shipping = by_name["test_fifty_dollars_ships_free"]
    assert shipping["verdict"]["category"] == "stale-test"
    assert (shipping["ruling"]["ruling"], shipping["standing"]) == ("overturned", "disputed")
    assert by_name["test_cache_is_warm"]["standing"] == "flaky"
    assert by_name["test_too_many_is_refused"]["owner"] == "@shop/warehouse"
    assert {claim["verdict"] for claim in run["claims"]} == {"verified"} and not run["gates"]

    # What the list recommends, and the skeptic's own view, leave nothing to triage but the flake.
    for path, old, new in [
        ("tests/stock/test_stock.py", "quantity", "on_hand"),
        ("tests/pricing/test_pricing.py", "$1200.00", "$1,200.00"),
        ("shop/pricing.py", " > ", " >= "),
    ]:
        (shop / path).write_text((shop / path).read_text().replace(old, new))
    tests = [
        sys.executable,
        "-m",
        "unittest",
        "tests.stock.test_stock",
        "tests.pricing.test_pricing",
    ]
    assert subprocess.run(tests, cwd=shop).returncode == 0
