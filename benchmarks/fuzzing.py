"""Fuzzes every reader for longer than the tests do: python -m benchmarks.fuzzing --cases 1000

A case is known by its reader and its number. Those that break the rule are saved in --keep.
"""

import argparse
import re
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from tests.fuzzing.readers import READERS
from tests.fuzzing.trial import Trial


def fuzz(trial: Trial, reader: str, numbers: range, keep: Path | None) -> Counter[str]:
    tally, seen = Counter[str](), set()
    if (sound := trial.read(reader, trial.seed(reader))).refusal or sound.fault:
        raise SystemExit(f"The sound input of {reader} is not read: {sound}")
    for number in numbers:
        outcome = trial.read(reader, files := trial.spoiled(reader, number))
        tally["faults" if outcome.fault else "refused" if outcome.refusal else "read"] += 1
        if outcome.fault and (kind := outcome.fault.partition(": ")[0]) not in seen:
            seen.add(kind)
            print(f"  {reader}, case {number}: {outcome.fault}", flush=True)
            for name, data in files.items() if keep else ():
                path = Path(keep or "", f"{reader} {number}", name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1000, help="for each reader")
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--only", default="", help="a pattern for the readers' names")
    parser.add_argument("--keep", type=Path)
    asked, total = parser.parse_args(), Counter[str]()
    numbers = range(asked.first, asked.first + asked.cases)
    with tempfile.TemporaryDirectory() as folder, closing(Trial(Path(folder))) as trial:
        for reader in filter(re.compile(asked.only).search, READERS):
            total += (tally := fuzz(trial, reader, numbers, asked.keep))
            print(f"{reader}: {dict(tally)}", flush=True)
    print(f"{total.total():,} cases: {dict(total)}")
    raise SystemExit(bool(total["faults"]))


if __name__ == "__main__":
    main()
