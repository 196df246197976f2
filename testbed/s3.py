"""A real S3 server on loopback: rclone's, over a folder."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from testbed import tools
from testbed.control_plane import free_port
from testbed.shell import background, until

_USER = "testbed"
_PASSWORD = "not-a-real-secret"


@dataclass(frozen=True)
class S3:
    folder: Path
    port: int = field(default_factory=free_port)
    url = "s3://results/fleet"

    @property
    def variables(self) -> dict[str, str]:
        """With a key given, no client asks a cloud's metadata service for one."""
        return {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": _USER,
            "AWS_SECRET_ACCESS_KEY": _PASSWORD,
            "NO_PROXY": "127.0.0.1",
        }

    def _answers(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @contextmanager
    def running(self) -> Iterator[None]:
        (self.folder / "buckets/results").mkdir(parents=True, exist_ok=True)
        keys = f"--auth-key={_USER},{_PASSWORD}"
        rclone = tools.conda("rclone") / "rclone"
        command = [
            str(rclone),
            "serve",
            "s3",
            f"--addr=127.0.0.1:{self.port}",
            keys,
            "--config=",
            str(self.folder / "buckets"),
        ]
        with background(command, self.folder / "s3.log", env={"PATH": os.defpath, "HOME": str(self.folder)}):
            until(self._answers, "the S3 server")
            yield
