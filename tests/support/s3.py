"""A real object store on loopback, MinIO, and a proxy before it that loses requests and replies."""

import contextlib
import http.client
import http.server
import os
import shutil
import socket
import subprocess
import threading
from pathlib import Path

from support.engine import eventually

BUCKET = "bucket"
_KEY = "a-dummy-key"
MINIO = shutil.which("minio", path=f"{Path(__file__).parents[2] / '.venv/minio/bin'}{os.pathsep}{os.environ['PATH']}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(port):
    """Points AWS's SDK at this port alone: no metadata service, no proxy and no settings of the user's."""
    return {
        **dict.fromkeys(["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"], f"http://127.0.0.1:{port}"),
        **dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], _KEY),
        **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull),
        **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1"),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
        "AWS_SESSION_TOKEN": "",
        "AWS_REGION": "us-east-1",
    }


class Minio:
    """Leaving a `with` block stops it."""

    def __init__(self, folder):
        self.bucket = Path(folder, "data", BUCKET)
        self.bucket.mkdir(parents=True)
        settings = {"MINIO_ROOT_USER": _KEY, "MINIO_ROOT_PASSWORD": _KEY, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
        # Another process may take the port first.
        for _ in range(3):
            self.port = free_port()
            self._process = subprocess.Popen(
                [MINIO, "server", "--quiet", "--address", f"127.0.0.1:{self.port}", self.bucket.parent],
                env={**settings, "HOME": str(folder), "PATH": os.environ["PATH"]},
                stdout=subprocess.DEVNULL,
            )
            if eventually(lambda: self._process.poll() is not None or self._is_ready(), 60) and self._is_ready():
                return
            self.__exit__()
        raise AssertionError("MinIO did not start")

    def _is_ready(self):
        with (
            contextlib.suppress(OSError, http.client.HTTPException),
            contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)) as connection,
        ):
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
        return False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def files(self, prefix):
        """The names of the parts and checkpoints under a prefix."""
        folders = os.walk(self.bucket / prefix / "files")
        return {Path(folder).name for folder, _, files in folders if "xl.meta" in files}


class Proxy(http.server.ThreadingHTTPServer):
    """`fault` is given each request. It may wait, change the headers, and answer "request" or "reply" to lose that."""

    request_queue_size = 128

    def __init__(self, store):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.store = store
        self.heal()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def heal(self):
        self.fault = lambda _: None

    def handle_error(self, *_):
        """Its clients get killed."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    @property
    def is_swap(self):
        return self.command == "PUT" and "/manifests/" in self.path

    def handle(self):
        self.onward = http.client.HTTPConnection("127.0.0.1", self.server.store.port, timeout=60)
        with contextlib.closing(self.onward):
            super().handle()

    def relay(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        lost = "request" if len(body) < length else self.server.fault(self)
        if lost != "request":
            self.onward.request(self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"})
            reply = self.onward.getresponse()
            content = reply.read()
        if lost:
            self.close_connection = True
            return
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("content-length", "transfer-encoding", "connection"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_DELETE = relay  # noqa: N815
