"""`twice.py PIPELINE SETTINGS` runs a pipeline as Spark would have it run, and prints the result. It needs no JVM.

Every task is done twice, and the second answer counts. SETTINGS is JSON: the arguments of `lade.run`, `cluster`, and
`meanwhile`, a command to run after the round whose number is `staging_round`. With `fails`, the cluster gives up there.
With `late`, it tries the last task once more after the commit.
"""

import json
import subprocess
import sys
from contextlib import suppress

from lade import _engine
from lade._data import simplify
from lade._settings import call


def main(pipeline, settings):
    meanwhile, fails, late = (settings.pop(name, None) for name in ("meanwhile", "fails", "late"))
    staging_round = settings.pop("staging_round", None)
    cluster = {"slots": 2, "split_size": "1KB"} | settings.pop("cluster", {})
    rounds, errors = [], []

    def run_round(orders, splits):
        rounds.append((orders, splits))
        try:
            answers = [[_engine.work(orders, split, i, 1, None, "") for i, split in enumerate(splits)] for _ in "ab"]
        except _engine.Failure as failure:
            errors.append(json.loads(str(failure)))
            return None
        if len(rounds) == staging_round and meanwhile:
            subprocess.run(meanwhile, check=True, stdout=subprocess.DEVNULL)
        return None if len(rounds) == staging_round and fails else answers[1]

    run = _engine.Run(call(pipeline=pipeline, cluster=cluster, **settings), simplify)
    run.spread_over(run_round)
    result = json.loads(run.finish()[0])
    if late:
        with suppress(_engine.Failure):
            _engine.work(rounds[-1][0], rounds[-1][1][0], 0, 1, None, "")
    if errors:
        result["error"] = {name: errors[0][name] for name in ("place", "cause", "fix")}
    print(json.dumps(result | {"splits": [len(splits) for _, splits in rounds]}))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
