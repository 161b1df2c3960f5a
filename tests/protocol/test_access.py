"""Tokens, TLS, the log, and stopping."""

import socket
import stat
import subprocess

import pyarrow as pa
import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from pyarrow import flight

import rabbet
from support.server import RABBET, command, eventually

TABLE = pa.table({"k": [1], "v": ["confidential"]})


def put(client, options):
    writer, _ = client.do_put(flight.FlightDescriptor.for_path("other"), TABLE.schema, options)
    with writer:
        writer.write_table(TABLE)


CALLS = {
    "DoPut": put,
    "DoGet": lambda client, options: client.do_get(flight.Ticket('"t"'), options).read_all(),
    "DoExchange": lambda client, options: client.do_exchange(command({"table": "$stream"}), options)[1].read_all(),
    "DoAction": lambda client, options: list(client.do_action(("drop", b'{"table": "t"}'), options)),
    "GetFlightInfo": lambda client, options: client.get_flight_info(command("t"), options),
    "GetSchema": lambda client, options: client.get_schema(command("t"), options),
    "ListFlights": lambda client, options: list(client.list_flights(options=options)),
    "ListActions": lambda client, options: client.list_actions(options),
}


@pytest.mark.parametrize("call", CALLS)
def test_every_call_needs_the_token(server, call):
    server.put("t", TABLE)
    token = server.token
    for value in (None, "Bearer", token, f"Bearer {token[:-1]}", f"Bearer {token}x", f"Basic {token}"):
        headers = [] if value is None else [(b"authorization", value.encode())]
        with pytest.raises((flight.FlightUnauthenticatedError, OSError), match="unauthenticated"):
            CALLS[call](server.client, flight.FlightCallOptions(timeout=30, headers=headers))
    assert server.tables() == ["t"]


def test_the_token_file_is_private_is_found_by_clients_and_goes_with_the_server(start_server, tmp_path, monkeypatch):
    server = start_server(environment={"RABBET_TOKEN": "", "HOME": str(tmp_path)})
    file = tmp_path / ".rabbet" / f"token-{server.port}"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, file)] == [0o700, 0o600]
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RABBET_TOKEN", raising=False)
    with rabbet.connect(server.url) as client:
        assert client.tables() == {}
    server.process.terminate()
    assert server.process.wait(20) == 0
    assert not file.exists()


def test_tls(start_server, tmp_path):
    authority = trustme.CA()
    identity = authority.issue_cert("127.0.0.1")
    roots, stranger, certificate, key = (tmp_path / name for name in ("roots", "stranger", "certificate", "key"))
    authority.cert_pem.write_to_path(roots)
    trustme.CA().cert_pem.write_to_path(stranger)
    identity.cert_chain_pems[0].write_to_path(certificate)
    secret = serialization.load_pem_private_key(identity.private_key_pem.bytes(), None)
    pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    key.write_bytes(secret.private_bytes(*pkcs8))
    server = start_server("--tls-cert", certificate, "--tls-key", key, roots=roots.read_bytes())

    assert server.url.startswith("grpc+tls://")
    with rabbet.connect(server.url, server.token, tls_roots=roots) as client:
        assert client.join(TABLE, TABLE, on="k", how="semi") == TABLE
    with pytest.raises(rabbet.ServerUnavailableError, match=r"(?i)certificate"):
        rabbet.connect(server.url, server.token, tls_roots=stranger)
    with pytest.raises(rabbet.ServerUnavailableError):
        rabbet.connect(server.url.replace("+tls", ""), server.token)


@pytest.mark.parametrize(("flags", "words"), [(["--host=0.0.0.0", "--port=0"], "--tls-cert"), ([], "cannot listen")])
def test_a_server_that_must_not_start_says_why_in_one_line(server, flags, words):
    command_line = [RABBET, "serve", "--cold", "--exit-with-stdin", *(flags or [f"--port={server.port}"])]
    done = subprocess.run(command_line, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert words in line


def test_the_log_has_a_line_for_each_call_and_no_token_or_data(start_server):
    server = start_server()
    server.put("t", TABLE)
    with pytest.raises(pa.ArrowInvalid, match="confidential"):
        server.get({"table": "t", "where": "confidential"})
    with pytest.raises(flight.FlightUnauthenticatedError):
        server.client.list_actions(flight.FlightCallOptions(headers=[(b"authorization", b"Bearer mistyped")]))
    lines = server.log().splitlines()
    assert [line.split()[2:4] for line in lines] == [
        ["DoPut", "OK"],
        ["DoGet", "INVALID_ARGUMENT"],
        ["ListActions", "UNAUTHENTICATED"],
    ]
    assert not any(secret in server.log() for secret in (server.token, "mistyped", "confidential"))
    assert server.act("stats")["errors"] == {"INVALID_ARGUMENT": 1, "UNAUTHENTICATED": 1}


def test_sigterm_lets_a_running_call_finish_and_then_exits_cleanly(start_server):
    server = start_server()

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) == 0

    (writer, results), (idle, _) = (
        server.client.do_exchange(command({"table": "$stream"}), server.options) for _ in "ab"
    )
    writer.begin(TABLE.schema)
    idle.begin(TABLE.schema)
    assert results.schema == TABLE.schema
    server.process.terminate()
    assert eventually(lambda: not is_listening())
    with writer:
        writer.write_table(TABLE)
        writer.done_writing()
        assert results.read_all() == TABLE
    assert server.process.wait(20) == 0
    assert "Exception" not in server.log()
