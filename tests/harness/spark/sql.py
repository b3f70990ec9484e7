"""Runs Spark SQL for whoever posts it: `server.py FOLDER OWNER`, in the spark environment.

It writes its port to FOLDER/port once it is ready, and ends when the process OWNER does.
"""

import json
import os
import select
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow as pa
from pyspark.sql import SparkSession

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


def serve(spark):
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

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            try:
                status, body = 200, run(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            except Exception as error:
                status, body = 400, str(error)[:6000].encode()
            self.send_response(status)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def end_with(owner):
    select.select([os.pidfd_open(owner)], [], [])
    os._exit(0)  # The JVM ends when its input does.


def main(folder, owner):
    threading.Thread(target=end_with, args=[owner], daemon=True).start()
    own = {"spark.driver.extraClassPath": f"{os.environ['SPARK_JARS']}/*", "spark.local.dir": str(folder / "scratch")}
    server = serve(SparkSession.builder.config(map=SETTINGS | own).getOrCreate())
    (folder / "port.new").write_text(str(server.server_port))
    (folder / "port.new").rename(folder / "port")
    server.serve_forever()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
