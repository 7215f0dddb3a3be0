"""How often a blind review's upper bound falls short of what the judges' errors are really worth.

Two simulated systems answer 200 questions, and both are graded right on 80%. The judges wrongly pass some of
the first system's answers, and wrongly fail some of the second's. A flawless person labels 30 of the answers.
"""

import argparse
from statistics import median

from harness.blind_labels import reviews

RUNS = 1000
ERROR_RATES = ((0.0, 0.0), (0.02, 0.02), (0.15, 0.0), (0.3, 0.3))


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("Wrongly passed, wrongly failed, real worth, upper bound, bound too low")
    for lenient, strict in ERROR_RATES:
        found = list(reviews(lenient, strict, RUNS))
        worth, upper = (100 * median(column) for column in zip(*found, strict=True))
        too_low = sum(1 for real, bound in found if bound < real) / RUNS
        print(f"{lenient:.0%}, {strict:.0%}, {worth:.1f}, {upper:.1f}, {too_low:.1%}")


if __name__ == "__main__":
    main()
