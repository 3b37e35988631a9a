"""Run the demo from a clone. Arguments go to `itembank demo`."""

import subprocess
import sys

from environment import prepare

if __name__ == "__main__":
    sys.exit(subprocess.call([prepare(".venv"), "-m", "itembank", "demo", *sys.argv[1:]]))
