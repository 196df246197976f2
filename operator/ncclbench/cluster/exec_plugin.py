"""Runs a kubeconfig's login program. The client's own way hides its prompts, and goes on as nobody if it fails."""

import asyncio
import json
import os
import sys
from pathlib import Path

from ncclbench.api.base import Json
from ncclbench.api.errors import InputError


async def credential(plugin: Json, cluster: Json, folder: Path) -> Json:
    """The status of its ExecCredential. `folder` is that of the kubeconfig."""
    command = str(folder / plugin["command"]) if os.sep in plugin["command"] else plugin["command"]
    is_interactive = plugin.get("interactiveMode") != "Never" and sys.stdin.isatty()
    spec = {"interactive": is_interactive} | ({"cluster": _about(cluster)} if plugin.get("provideClusterInfo") else {})
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    own = {each["name"]: each["value"] for each in plugin.get("env") or ()}
    try:
        process = await asyncio.create_subprocess_exec(
            command,
            *(plugin.get("args") or ()),
            env=os.environ | own | {"KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if is_interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        hint = plugin.get("installHint") or ""
        raise InputError(f"cannot log in: {command}: {error.strerror}. {hint}".rstrip()) from error
    output, _ = await process.communicate()
    if process.returncode:
        raise InputError(f"cannot log in: {command} exited with status {process.returncode}")
    try:
        return dict(json.loads(output)["status"])
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"cannot log in: {command} printed no ExecCredential") from error


def _about(cluster: Json) -> Json:
    names = ("server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url")
    about = {name: cluster[name] for name in names if name in cluster}
    for extension in cluster.get("extensions") or ():
        if extension["name"] == "client.authentication.k8s.io/exec":
            about["config"] = extension["extension"]
    return about
