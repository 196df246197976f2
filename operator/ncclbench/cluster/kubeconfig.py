"""Finds the cluster, the identity and the namespace by kubectl's rules, where the client has others.

Source: tools/clientcmd of kubernetes/client-go.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml
from kubernetes.aio.config import kube_config, load_incluster_config

from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.cluster import exec_plugin, proxy

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@dataclass(frozen=True)
class Flags:
    """kubectl's, by their names there."""

    kubeconfig: str | None = None
    context: str | None = None
    as_user: str | None = None
    as_groups: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Context:
    name: str | None
    """None with a pod's own credentials."""
    namespace: str


async def configure(configuration: Any, flags: Flags) -> Context:
    try:
        context, user = await _load(configuration, flags)
    except InputError:
        raise
    except Exception as error:  # whatever the parser of a damaged kubeconfig raises
        raise InputError(f"no cluster: {error}; set KUBECONFIG, or give --kubeconfig or --context") from error
    configuration.proxy = configuration.proxy or proxy.for_server(configuration.host, os.environ)
    if configuration.proxy and configuration.proxy.startswith("socks"):
        raise InputError("no cluster: a SOCKS proxy is not supported; use an HTTP proxy or a forwarded port")
    # Python 3.13 would refuse the authority of many EKS clusters, which lacks a key identifier.
    configuration.disable_strict_ssl_verification = True
    # With trust_env, aiohttp would choose the proxy by its own rules, and send a login from ~/.netrc.
    configuration.client_session_kwargs = {"trust_env": False, "headers": _impersonation(user, flags)}
    return context


async def _load(configuration: Any, flags: Flags) -> tuple[Context, Json]:
    merged = kube_config.KubeConfigMerger(os.pathsep.join(paths)) if (paths := _files(flags)) else None
    current = (each.get("current-context") for each in merged.config_files.values()) if merged else ()
    name = flags.context or next(filter(None, current), None)
    if not name and _is_in_a_pod():
        load_incluster_config(client_configuration=configuration)
        return Context(None, _default_namespace()), {}
    if not (merged and name):
        raise ValueError("the kubeconfig has no current context" if merged else "there is no kubeconfig")
    loader: Any = _Loader(merged.config, name)
    await loader.load_and_set(configuration)
    return Context(name, loader.current_context["context"].get("namespace") or _default_namespace()), loader.user


def _files(flags: Flags) -> list[str]:
    """Those that exist and hold something."""
    if flags.kubeconfig and not Path(flags.kubeconfig).expanduser().exists():
        raise ValueError(f"there is no file {flags.kubeconfig}")
    names = (flags.kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
    paths = [Path(name).expanduser() for name in names if name]
    return [str(path) for path in paths if path.exists() and yaml.safe_load(path.read_bytes())]


def _is_in_a_pod() -> bool:
    return "KUBERNETES_SERVICE_HOST" in os.environ and _POD_NAMESPACE.with_name("token").exists()


def _default_namespace() -> str:
    if not _is_in_a_pod():
        return "default"
    return os.environ.get("POD_NAMESPACE") or _POD_NAMESPACE.read_text().strip()


def _impersonation(user: Json, flags: Flags) -> list[tuple[str, str]]:
    headers = [("Impersonate-User", flags.as_user or user.get("as")), ("Impersonate-Uid", user.get("as-uid"))]
    headers += [("Impersonate-Group", group) for group in flags.as_groups or user.get("as-groups") or ()]
    for key, values in (user.get("as-user-extra") or {}).items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    return [(name, str(value)) for name, value in headers if value]


class _Loader(kube_config.KubeConfigLoader):
    def __init__(self, config: Any, context: str) -> None:
        # With no base, each path is relative to its own file.
        super().__init__(config, context, config_base_path=None)  # type: ignore[no-untyped-call]

    @property
    def user(self) -> Json:
        return dict(self._user.value) if self._user else {}

    async def load_from_exec_plugin(self) -> bool:
        assert self._user and self._cluster
        folder = Path(self._user.path).absolute().parent
        status = await exec_plugin.credential(self.user["exec"], self._cluster.value, folder)
        if "token" in status:
            self.token = f"Bearer {status['token']}"
        if "clientCertificateData" in status:
            self.cert_file, self.key_file = (
                kube_config.FileOrData(status, None, data_key_name=key, base64_file_content=False).as_file()
                for key in ("clientCertificateData", "clientKeyData")
            )
        return True
