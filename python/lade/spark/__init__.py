"""Loads that outgrow one machine, on Spark 4: executors stage the rows, and the driver commits them once.

lade.spark.register(spark)
frame.write.format("lade").option("target", "@warehouse").option("table", "orders").mode("append").save()

lade.spark.run(spark, "pipeline.yaml")
"""

from lade.spark._pipelines import run
from lade.spark._writers import register

__all__ = ["register", "run"]
