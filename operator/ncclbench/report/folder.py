"""A result with its logs in a folder, as --direct and preflight save it. `report` and `compare` read it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ncclbench.api import masking
from ncclbench.api.base import Json
from ncclbench.api.errors import InputError


@dataclass(frozen=True)
class ResultFolder:
    path: Path

    @property
    def result(self) -> Path:
        return self.path / "result.json"

    @property
    def _logs(self) -> Path:
        return self.path / "logs"

    def logs(self) -> list[Path]:
        return sorted(self._logs.glob("*.log"))

    def prepare(self, may_replace: bool) -> None:
        """Makes the folder, so that no GPU is spent on a result that cannot be saved."""
        with self._naming_it():
            if self.result.exists() and not may_replace:
                raise InputError(f"{self.path} holds a result already; give --name or --replace")
            self._logs.mkdir(parents=True, exist_ok=True)
            self.result.unlink(missing_ok=True)
            for log in self.logs():
                log.unlink()

    def add_log(self, name: str, log: bytes, secrets: Iterable[str] = ()) -> None:
        with self._naming_it():
            (self._logs / f"{name}.log").write_bytes(masking.text(log.decode(errors="replace"), secrets).encode())

    def save(self, body: Json) -> None:
        with self._naming_it():
            self.result.write_text(json.dumps(masking.document(body), indent=2) + "\n")

    def add_list(self, name: str, nodes: list[str]) -> None:
        """Writes nodes with commas between, as Slurm's --exclude and --nodelist take them."""
        with self._naming_it():
            (self.path / name).write_text(f"{','.join(nodes)}\n" if nodes else "")

    @contextmanager
    def _naming_it(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error
