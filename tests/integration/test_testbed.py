import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from testbed import releases, tools


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403, "Forbidden")


@pytest.fixture
def refusing_proxy(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        tools._go()  # installed before the cache moves
        monkeypatch.setattr(tools, "CACHE", tmp_path)
        monkeypatch.setenv("GOPROXY", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GOMODCACHE", str(tmp_path / "modules"))
        yield tmp_path
        server.shutdown()


def test_a_refused_mpi_operator_gives_way_to_the_other_version(refusing_proxy):
    with pytest.raises(tools.ModuleRefusedError, match=r"v0\.8\.2.*v0\.6\.0"):
        tools.mpijob_crd()
    (refusing_proxy / "mpi-operator-v0.6.0-source").mkdir()
    assert "v0.6.0" in str(tools.mpijob_crd())


def test_a_release_that_history_lacks_is_absent(monkeypatch, tmp_path):
    monkeypatch.setitem(releases.COMMITS, "0.0.0", "0000000")
    assert releases.unpack("0.0.0", tmp_path) is None
