"""Runs the benchmarks one after another, each in a process of its own. It needs an idle POSIX machine.

With no name, it runs the speed benchmarks. Those that need a folder of data or a browser must be run
directly.
"""

import argparse
import subprocess
import sys

SPEED = ("peer", "peer_stream", "app", "interfaces", "documents", "large_field", "local_round", "nights")
OTHERS = (
    "chaos",
    "scheduling",
    "money",
    "pace",
    "coverage",
    "efficiency",
    "compare",
    "insights",
    "judge",
    "probe",
    "update",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"all, or any of {', '.join(SPEED + OTHERS)}"
    )
    parser.add_argument("--quick", action="store_true", help="run the short version of each benchmark")
    options = parser.parse_args()
    failed = []
    for name in SPEED + OTHERS if options.names == ["all"] else options.names or SPEED:
        print(f"\n== {name}", flush=True)
        flags = ["--quick"] if options.quick else []
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *flags]):
            failed.append(name)
    if failed:
        sys.exit(f"These did not finish: {', '.join(failed)}")


main()
