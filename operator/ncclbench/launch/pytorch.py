"""The runner that starts our PyTorch program, in the user's own image."""

import base64
import secrets
from collections.abc import Callable

from ncclbench.api.base import Json
from ncclbench.launch import commands, paths, torch_program
from ncclbench.launch.commands import Command
from ncclbench.launch.keys import KeyPair
from ncclbench.planning import environment
from ncclbench.planning.plan import Plan
from ncclbench.pytorch.start import SEPARATOR

_FOR_FINDING_PYTHON = ("NCCLBENCH_PYTHON", "PATH", "PYTHONPATH")


class PyTorch:
    key_name = "agent"
    capabilities: tuple[str, ...] = ()
    script = "torch.sh"

    def secret(self, make_keys: Callable[[], KeyPair]) -> Json:
        program = base64.b64encode(torch_program.archive()).decode()
        return {"stringData": {"token": secrets.token_hex()}, "data": {torch_program.NAME: program}}

    def settings(self, plan: Plan) -> dict[str, object]:
        return {"program": f"{paths.secret(self.key_name)}/{torch_program.NAME}"}

    def preamble(self, plan: Plan) -> str:
        env = environment.layered(plan.spec.env or {})
        words = [environment.shell_word(name, env[name]) for name in _FOR_FINDING_PYTHON if name in env]
        return f"set_python_variables() {{ export {' '.join(words)}; }}"

    def starter(self, plan: Plan, baseline: dict[str, str], shared: dict[str, str]) -> str:
        options = [
            'exec $helper start --port "$port" --token "$keys/token" --hostfile "$hostfile"',
            f"${{layout:- {self.layout(plan, plan.spec.node_count)} }}",
            *(f"-x {word}" for word in shared.values()),
            '"$@"',
        ]
        return " \\\n    ".join(options)

    def layout(self, plan: Plan, nodes: int, only_one_rank: bool = False) -> str:
        return f"-N {1 if only_one_rank else plan.spec.gpus_per_node}"

    def before_each_test(self) -> str:
        return f'"$python" "$program" forker $state/rank_pids {SEPARATOR}'

    def words(self, plan: Plan, command: Command) -> list[str]:
        return commands.torch_words(plan, command)
