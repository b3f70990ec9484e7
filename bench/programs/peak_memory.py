"""Usage: COMMAND... Runs the command, and prints its seconds and its peak resident memory in MiB.

Linux starts a child's peak at its parent's size, so the command is started from this small process and not from the
benchmark's large one.
"""

import os
import sys
import time


def main(command: list[str]) -> int:
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    print(f"\n{time.perf_counter() - started} {usage.ru_maxrss / 1024}")
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
