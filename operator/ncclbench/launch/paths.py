"""Where a pod has what we give it."""

STATE = "/ncclbench"


def secret(key_name: str) -> str:
    return f"/etc/ncclbench/{key_name}"
