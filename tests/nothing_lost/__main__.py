"""The long test that no work is lost: python -m tests.nothing_lost --seeds 200"""

import argparse
import asyncio
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from tests.nothing_lost.game import play


async def main(seeds):
    total, failed = Counter(), []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as name:
            try:
                total += (tally := await play(Path(name).resolve(), seed))
                print(f"seed {seed}: {dict(tally)}", flush=True)
            except AssertionError:
                traceback.print_exc(limit=-1)
                failed.append(seed)
    print(f"{len(seeds)} seeds: {dict(total)}. Failed: {failed or 'none'}.")
    return bool(failed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Play random changes, user edits and kills.")
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="the first")
    arguments = parser.parse_args()
    sys.exit(asyncio.run(main(range(arguments.seed, arguments.seed + arguments.seeds))))
