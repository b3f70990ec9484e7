"""A Spark driver with two cores. Runs one command from each line of its input, and prints the seconds that it took.

cache PARQUET       holds the file in Spark's memory, in two partitions, for the next two commands
lade URL, jdbc URL  writes that into the table `orders`
run PIPELINE        spreads a pipeline
"""

import sys
import time
from urllib.parse import urlsplit

from pyspark.sql import DataFrame, SparkSession

import lade.spark

SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "4g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.session.timeZone": "UTC",
}


def write_by_jdbc(frame: DataFrame, url: str) -> None:
    parts = urlsplit(url)
    address = f"jdbc:postgresql://{parts.hostname}:{parts.port}{parts.path}?reWriteBatchedInserts=true"
    options = {"user": str(parts.username), "driver": "org.postgresql.Driver", "batchsize": "10000"}
    frame.write.jdbc(address, "orders", "append", options)


def main(jar: str, scratch: str) -> None:
    own = {"spark.driver.extraClassPath": jar, "spark.local.dir": scratch}
    spark = SparkSession.builder.config(map={**SETTINGS, **own}).getOrCreate()
    lade.spark.register(spark)
    frame = spark.range(0)
    for line in sys.stdin:
        command, argument = line.rstrip().split(" ", 1)
        started = time.perf_counter()
        if command == "cache":
            frame = spark.read.parquet(argument).repartition(2).cache()
            frame.count()
        elif command == "lade":
            frame.write.format("lade").options(target=argument, table="orders", lineage=False).mode("append").save()
        elif command == "jdbc":
            write_by_jdbc(frame, argument)
        else:
            lade.spark.run(spark, argument)
        print(time.perf_counter() - started, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
