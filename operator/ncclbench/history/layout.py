"""Where each file is in the bucket or folder that results are copied to."""

from datetime import datetime

from ncclbench.history.sources import ID_LENGTH

RESULTS = "results"
NODES = "nodes"
RESULT_FILE = "result.json"


def of_result(namespace: str | None, name: str, uid: str = "") -> str:
    """Returns the folder of one resource, or with no UID, of all that have had this name."""
    return f"{RESULTS}/{namespace}/{name}/{uid[:ID_LENGTH]}".rstrip("/")


def of_records(finished: datetime, uid: str) -> str:
    return f"{NODES}/{finished:%F}/{uid}.json.gz"


def of_logs(result_key: str) -> str:
    """Returns the folder beside a result that holds its logs."""
    return f"{result_key.removesuffix(RESULT_FILE)}logs/"
