"""The wheel that carries a Java runtime, installed by pip, with nothing on PATH and no way to look for a JDK."""

import os
import re
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from pyarrow import parquet

import support.server
from release.commands import ONLY_WITH_A_CACHE, SAMPLE_JOIN, SAMPLE_RESULT, install, recorded, run
from support import s3
from support.server import TINY
from support.spark import jdk_17, output_of

BARE = {"PATH": os.devnull, "JAVA_HOME": os.devnull, "PYTHONPATH": ""}
JOIN = """
import psutil, pyarrow, rabbet
noon = pyarrow.array([12 * 3600], "int64").cast(pyarrow.timestamp("s", "Asia/Tokyo"))
table = pyarrow.table({"k": [1], "t": noon})
with rabbet.connect() as client:
    (row,) = client.join(table, table, on="k", how="semi", select=["CAST(t AS VARCHAR) AS t"]).to_pylist()
    servers = [child for child in psutil.Process().children() if "serve" in child.cmdline()]
    print(row["t"][11:13], client.stats()["vector_bits"] > 0, len(servers))
"""


@pytest.fixture(scope="module")
def wheel(dist):
    (found,) = (path for path in dist.glob("*.whl") if not path.name.endswith("-any.whl"))
    return found


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("new environment"))


@pytest.mark.parametrize(("in_process", "servers"), [("1", 0), ("0", 1)], ids=["in process", "private server"])
def test_python_joins_with_simd_and_later_from_a_cache(programs, caches, in_process, servers):
    def join(**variables):
        return run(programs / "python", "-c", JOIN, RABBET_IN_PROCESS=in_process, **BARE, **variables)

    assert join() == f"21 True {servers}\n"
    cache = recorded(caches)
    # Not through RABBET_JAVA_OPTIONS, as other flags there would ask for another cache.
    assert join(JAVA_TOOL_OPTIONS=ONLY_WITH_A_CACHE) == f"21 True {servers}\n"
    assert list(cache.parent.iterdir()) == [cache]


def test_spark_3_5_on_jdk_17_joins_over_flight(programs, elsewhere):
    folder = Path(sys.prefix, "spark3")
    assert folder.is_dir(), "bin/test installs Spark 3.5 there"
    code, output = output_of(
        [programs / "python", "-m", "release.on_oldest_spark"],
        elsewhere,
        PYTHONPATH=os.pathsep.join(map(str, [folder, support.server.ROOT / "tests"])),
        JAVA_HOME=str(jdk_17()),
        SPARK_HOME=str(folder / "pyspark"),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_DIRS=str(elsewhere),
        PYSPARK_PYTHON=str(programs / "python"),
    )
    assert code == 0, output


def test_the_command_joins_and_records_anew_when_a_jar_has_another_time(programs, caches):
    assert run(programs / "rabbet", *SAMPLE_JOIN, RABBET_JAVA_OPTIONS="-Xshare:on", **BARE) == SAMPLE_RESULT
    first = recorded(caches)
    os.utime(next(programs.parent.glob("lib/*/site-packages/rabbet/_home/lib/*.jar")), (1e9, 1e9))
    assert run(programs / "rabbet", *SAMPLE_JOIN, **BARE) == SAMPLE_RESULT
    assert recorded(caches) != first
    assert run(programs / "rabbet", *SAMPLE_JOIN, RABBET_JAVA_OPTIONS=ONLY_WITH_A_CACHE, **BARE) == SAMPLE_RESULT


def test_the_command_reads_parquet_a_rare_encoding_and_any_name_in_the_c_locale(programs, elsewhere):
    (elsewhere / "größe.csv").write_bytes("id,name\n2,ねじ\n".encode("iso2022_jp"))
    parquet.write_table(pa.table({"id": [2], "total": [7]}), "right.parquet", compression="zstd")
    join = ("join", "größe.csv", "right.parquet", "--on", "id", "--encoding", "ISO-2022-JP-2", "-o", "out.parquet")
    run(programs / "python", "-m", "rabbet", *join, LC_ALL="C", **BARE)
    assert parquet.read_table("out.parquet").to_pylist() == [{"id": 2, "name": "ねじ", "total": 7}]


def test_the_command_writes_and_reads_a_workbook(programs, elsewhere):
    (elsewhere / "parts.csv").write_text("id,name\n2,bolt\n")
    for side, out in [("parts.csv", "parts.xlsx"), ("parts.xlsx", "again.csv")]:
        run(programs / "rabbet", "join", side, side, "--on", "id", "--how", "semi", "-o", out, **BARE)
    assert (elsewhere / "again.csv").read_text().split() == ["id,name", "2,bolt"]


def test_the_command_serves_and_uses_a_stored_table_over_tls(programs, elsewhere, monkeypatch):
    authority = trustme.CA()
    identity = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path("roots")
    identity.cert_chain_pems[0].write_to_path("certificate")
    key = serialization.load_pem_private_key(identity.private_key_pem.bytes(), None)
    pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (elsewhere / "key").write_bytes(key.private_bytes(*pkcs8))
    monkeypatch.setattr(support.server, "RABBET", programs / "rabbet")
    flags = ("--data=data", "--tls-cert=certificate", "--tls-key=key")
    with support.server.Server(*flags, environment=BARE, roots=authority.cert_pem.bytes()) as server:
        address = {"RABBET_URL": server.url, "RABBET_TOKEN": server.token, "RABBET_TLS_ROOTS": "roots"}
        server.act("create", {"table": "totals", "key": "id"})
        run(programs / "rabbet", "table", "insert", "totals", "right.csv", **BARE, **address)
        assert server.get({"table": "totals"}).to_pydict() == {"id": [2, 3], "total": [7, 9]}


@pytest.mark.skipif(s3.MINIO is None, reason="needs MinIO, which bin/test installs with micromamba")
def test_the_runtime_has_the_modules_that_a_replica_needs(programs, elsewhere, monkeypatch):
    monkeypatch.setattr(support.server, "RABBET", programs / "rabbet")
    flags = ("--data=data", f"--replicate=s3://{s3.BUCKET}")
    with (
        s3.Minio(elsewhere / "minio") as store,
        support.server.Server(*flags, java_options=TINY, environment=BARE | s3.environment(store.port)) as server,
    ):
        server.act("create", {"table": "totals", "key": "id"})
        server.insert("totals", pa.table({"id": [2]}))
        assert len(store.files("")) == 1
        assert server.tables() == ["totals"]


@pytest.mark.parametrize(
    "arguments",
    [
        SAMPLE_JOIN,
        ("join", "left.csv", "right.parquet"),
        ("sql", "FROM 'left.csv' WHERE name = 'oak'"),
        ("sql", "FROM 'left.csv', 'right.parquet'"),
        ("table", "list"),
        ("serve",),
        ("serve", "--replicate=s3://bucket"),
        ("serve", "--memory", "1.55GiB"),
        ("serve", "--memory=700000k"),
        ("serve", "--memory=2T"),
        ("serve", "--memory=plenty"),
    ],
    ids=" ".join,
)
def test_it_gives_the_jvm_the_flags_that_the_script_gives(programs, platform_archive, elsewhere, arguments):
    shown = {"RABBET_JAVA_OPTIONS": "-XX:+PrintCommandLineFlags --version"}
    flags = run(programs / "rabbet", *arguments, **shown, **BARE)
    assert "-XX:+UseSerialGC" in flags
    assert flags == run(platform_archive / "bin/rabbet", *arguments, **shown)


def test_it_names_its_platform_and_the_runtimes_licence_and_source_and_has_no_script_but_for_spark(wheel):
    if sys.platform == "linux":
        assert re.search(rf"-py3-none-manylinux_2_\d+_{os.uname().machine}\.whl$", wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        assert b"GNU General Public License" in archive.read("rabbet/_home/runtime/legal/jdk.jfr/LICENSE")
        assert re.search(rb"^IMPLEMENTOR=.*^SOURCE=", archive.read("rabbet/_home/runtime/release"), re.M | re.S)
        scripts = [name for name in archive.namelist() if name.endswith(("bin/rabbet", ".sh"))]
    assert scripts == ["rabbet/_home/spark/find-java.sh"]
