"""The driver of a `local-cluster` with two executor processes. It runs the programs that are posted to it."""

import json
import os
import sys
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pyspark
from pyspark.sql import SparkSession
from serving import FOLDER, serve

import lade.spark

YOUNG = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=UTC"
SETTINGS = {
    "spark.master": "local-cluster[2,1,1024]",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.extraJavaOptions": YOUNG,
    "spark.executor.extraJavaOptions": YOUNG,
    "spark.deploy.maxExecutorRetries": "-1",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.cores.max": "2",
    "spark.task.maxFailures": "2",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "INFO",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.dir": str(FOLDER),
    "spark.eventLog.compress": "false",
    "spark.local.dir": str(FOLDER / "scratch"),
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "UTC",
}


def own_home():
    """Executors keep their logs under it."""
    home = FOLDER / "home"
    home.mkdir()
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(Path(pyspark.__file__).parent / part)
    return str(home)


def main():
    os.environ.update(SPARK_HOME=own_home(), SPARK_SCALA_VERSION="2.13", PYSPARK_PYTHON=sys.executable)
    spark = SparkSession.builder.config(map=SETTINGS).getOrCreate()

    def run(request):
        session = spark.newSession()
        spark._jvm.SparkSession.setActiveSession(session._jsparkSession)
        names = {"spark": session, "lade": lade, **request["values"]}
        with chdir(request["folder"]), mock.patch.dict(os.environ, request["env"]):
            exec(request["program"], names)
        return json.dumps(names.get("result"), default=str).encode()

    serve(run)


if __name__ == "__main__":
    main()
