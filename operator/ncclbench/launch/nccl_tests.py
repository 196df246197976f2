"""The runner that starts nccl-tests under Open MPI, over ssh."""

from collections.abc import Callable
from shlex import quote

from ncclbench.api.base import Json
from ncclbench.launch.commands import Command
from ncclbench.launch.keys import KeyPair
from ncclbench.planning.plan import Plan

_FOR_MPIRUN = ("OMPI_", "PRTE_", "PMIX_")


class NcclTests:
    key_name = "ssh"
    # sshd needs it, and CRI-O does not grant it by default.
    capabilities: tuple[str, ...] = ("SYS_CHROOT",)
    script = "ssh.sh"

    def secret(self, make_keys: Callable[[], KeyPair]) -> Json:
        keys = make_keys()
        return {"stringData": {"id_rsa": keys.private, "id_rsa.pub": keys.public, "authorized_keys": keys.public}}

    def settings(self, plan: Plan) -> dict[str, object]:
        return {"mpirun": plan.platform.mpirun}

    def preamble(self, plan: Plan) -> str:
        return ""

    def starter(self, plan: Plan, baseline: dict[str, str], shared: dict[str, str]) -> str:
        mca = {name: value for name, value in plan.platform.mca.items() if f"OMPI_MCA_{name}" not in baseline}
        prelude = [f"export {word}" for name, word in shared.items() if name.startswith(_FOR_MPIRUN)]
        # Open MPI refuses to have both.
        if "OMPI_MCA_btl_tcp_if_exclude" in baseline:
            mca.pop("btl_tcp_if_include", None)
        elif "OMPI_MCA_btl_tcp_if_include" in baseline or "btl_tcp_if_include" in mca:
            mca.pop("btl_tcp_if_exclude", None)
            prelude.append("unset OMPI_MCA_btl_tcp_if_exclude")
        options = [
            'exec "$mpirun" --allow-run-as-root --tag-output --hostfile "$hostfile"',
            f"${{layout:- {self.layout(plan, plan.spec.node_count)} }}",
            " ".join(f"--mca {quote(name)} {quote(value)}" for name, value in mca.items()),
            *(f"-x {word}" for word in shared.values()),
            '"$@"',
        ]
        return "\n  ".join([*prelude, " \\\n    ".join(filter(None, options))])

    def layout(self, plan: Plan, nodes: int, only_one_rank: bool = False) -> str:
        if only_one_rank:  # unbound, as its GPU may be on any socket
            return f"-np {nodes} -N 1 --bind-to none"
        slots = plan.spec.gpus_per_node or 1
        return f"-np {nodes * slots} -N {slots} --bind-to {quote(plan.platform.bind_to)}"

    def before_each_test(self) -> str:
        return ""

    def words(self, plan: Plan, command: Command) -> list[str]:
        return [f"{plan.spec.tests_path or plan.platform.tests_path}/{command.program}", *command.flags]
