"""The long crash test: python -m tests.crash --kills 1000"""

import argparse
import asyncio
import tempfile
from itertools import count
from pathlib import Path

from tests.crash.harness import play


async def main(wanted_kills, first_seed):
    with tempfile.TemporaryDirectory() as name:
        expected, _ = await play(Path(name).resolve(), None)
    total = 0
    for seed in count(first_seed):
        with tempfile.TemporaryDirectory() as name:
            print(f"seed {seed}: ", end="", flush=True)
            found, kills = await play(Path(name).resolve(), seed)
        assert found == expected, {
            key: (found[key], expected[key]) for key in found if found[key] != expected[key]
        }
        total += kills
        print(f"{kills} kills")
        if total >= wanted_kills:
            print(f"{total} kills in {seed - first_seed + 1} runs, and no violation.")
            return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Kill the engine at random moments.")
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1, help="of the first run")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.kills, arguments.seed))
