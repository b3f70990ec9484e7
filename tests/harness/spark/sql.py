"""Runs Spark SQL for whoever posts it."""

import os

import pyarrow as pa
from pyspark.sql import SparkSession
from serving import FOLDER, serve

# The tables are tiny and the JVM is young, so compiling and spreading out work cost more than they save.
SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms1g -Duser.timezone=UTC",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.default.parallelism": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.databricks.delta.vacuum.parallelDelete.parallelism": "1",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
    "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}


def main():
    own = {"spark.driver.extraClassPath": f"{os.environ['SPARK_JARS']}/*", "spark.local.dir": str(FOLDER / "scratch")}
    spark = SparkSession.builder.config(map=SETTINGS | own).getOrCreate()
    sessions = {}

    def run(request):
        if request["session"] not in sessions:
            sessions[request["session"]] = spark.newSession()
        session = sessions[request["session"]]
        for name, value in request["settings"].items():
            session.conf.set(name, value)
        for statement in request["statements"]:
            result = session.sql(statement, args=request["parameters"] or None)
        table = result.toArrow() if result.columns else pa.table({})
        table = table.replace_schema_metadata({"spark": result.schema.json()})
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return sink.getvalue().to_pybytes()

    serve(run)


if __name__ == "__main__":
    main()
