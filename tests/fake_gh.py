"""A stand-in for `gh release`, whose one release is the folder $RELEASE.

A file named NAME.starter is an asset whose upload broke off. The files `.immutable` and `.down` make the
release immutable, and make uploads break off.
"""

import json
import os
import shutil
import sys
from pathlib import Path


def main(release, arguments):
    match arguments:
        case ["release", "view", "bank", "--json", names]:
            assets = [
                {
                    "name": path.name.removesuffix(".starter"),
                    "state": "starter" if path.suffix == ".starter" else "uploaded",
                }
                for path in release.glob("[!.]*")
            ]
            fields = {"assets": assets, "isImmutable": (release / ".immutable").exists()}
            print(json.dumps({name: fields[name] for name in names.split(",")}))
        case ["release", "download", "bank", "--pattern", name, "--output", target]:
            shutil.copy(release / name, target)
        case ["release", "upload", "bank", name]:
            if (release / ".immutable").exists() or (release / name).exists():
                sys.exit("HTTP 422")
            if (release / ".down").exists():
                (release / f"{name}.starter").touch()
                sys.exit("HTTP 502")
            shutil.copy(name, release)
        case ["release", "delete-asset", "bank", name, "--yes"]:
            [asset] = release.glob(f"{name}*")
            asset.unlink()
        case _:
            sys.exit(f"The fake gh does not know {arguments}.")


if __name__ == "__main__":
    main(Path(os.environ["RELEASE"]), sys.argv[1:])
