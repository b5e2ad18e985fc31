"""`not COMMAND` in a RUN line: succeeds only if the command reports an error or wrong usage, and does not crash."""

import subprocess
import sys

sys.exit(0 if subprocess.run(sys.argv[1:]).returncode in (1, 2) else 1)
