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

    @property
    def _index(self) -> Path:
        """Lists the files that are ours to replace, as the folder may be one of the user's."""
        return self.path / ".ncclbench-files"

    def logs(self) -> list[Path]:
        return sorted(self._logs.glob("*.log"))

    def prepare(self, may_replace: bool) -> None:
        """Makes the folder, so that no GPU is spent on a result that cannot be saved."""
        with self._naming_it():
            if self.result.exists() and not self._index.exists():
                raise InputError(f"{self.path} holds a {self.result.name} that ncclbench did not write")
            if self.result.exists() and not may_replace:
                raise InputError(f"{self.path} holds a result already; give --name or --replace")
            self._logs.mkdir(parents=True, exist_ok=True)
            self.result.unlink(missing_ok=True)
            written = self._index.read_text().splitlines() if self._index.exists() else []
            for path in [*self.logs(), *self.path.glob("*.txt")]:
                if path.name in written:
                    path.unlink()
            self._index.write_text("")

    def _write(self, path: Path, content: str) -> None:
        with self._naming_it():
            if path.exists() and path.name not in self._index.read_text().splitlines():
                raise InputError(f"{self.path} holds a {path.name} that ncclbench did not write")
            with self._index.open("a") as index:
                index.write(f"{path.name}\n")
            path.write_text(content, encoding="utf-8")

    def add_log(self, name: str, log: bytes, secrets: Iterable[str] = ()) -> None:
        self._write(self._logs / f"{name}.log", masking.text(log.decode(errors="replace"), secrets))

    def save(self, body: Json) -> None:
        with self._naming_it():
            self.result.write_text(json.dumps(masking.document(body), indent=2) + "\n")

    def add_list(self, name: str, nodes: list[str]) -> None:
        """Writes nodes with commas between, as Slurm's --exclude and --nodelist take them."""
        self._write(self.path / name, f"{','.join(nodes)}\n" if nodes else "")

    def listed(self, name: str) -> list[str]:
        file = self.path / name
        return file.read_text().strip().split(",") if file.is_file() else []

    @contextmanager
    def _naming_it(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error
