"""A JDK that is too old for the plugin. The oldest Spark is among the tests of a release."""

import os
from pathlib import Path

import pyspark

from rabbet.spark import _plugin
from support.spark import jdk_17, output_of


def test_the_plugin_names_the_jdk_that_it_needs(tmp_path):
    program = tmp_path / "Load.java"
    program.write_text(
        """class Load { public static void main(String[] arguments) {
            new dev.rabbet.spark.RabbetExtensions().apply(new org.apache.spark.sql.SparkSessionExtensions()); } }"""
    )
    jars = os.pathsep.join(map(str, [*_plugin._jars(), *Path(pyspark.__path__[0], "jars").glob("s[pc]a[rl]*.jar")]))
    code, output = output_of([jdk_17() / "bin" / "java", "-cp", jars, program], tmp_path)
    assert code != 0
    assert "needs JDK 25 or later, but Spark's driver runs on JDK 17" in output
