"""What all models share, and the scalar types of a spec."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, WithJsonSchema
from pydantic.alias_generators import to_camel

Json = dict[str, Any]


def _field_name(name: str) -> str:
    """`busbw_gbps` is `busbwGBps`: bandwidth is in bytes everywhere."""
    return to_camel(name).replace("Gbps", "GBps")


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=_field_name,
        validate_by_name=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def dump(self) -> Json:
        """As JSON holds it: what is unknown is absent."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Record(Model):
    """Something that we wrote and read back. A later release may have added fields to it."""

    model_config = ConfigDict(extra="ignore")


def rules(*pairs: tuple[str, str]) -> Json:
    """CEL rules and their messages, with which the API server repeats a validator at `kubectl apply`."""
    return {"x-kubernetes-validations": [{"rule": rule, "message": message} for rule, message in pairs]}


def int_or_string(**limits: Any) -> WithJsonSchema:
    return WithJsonSchema({"x-kubernetes-int-or-string": True, **limits})


_SIZE = r"^([1-9][0-9]{0,12}|[0-9]{1,9}(\.[0-9]{1,3})?[kKmMgG]i?B?)$"
SIZE_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
MAX_SIZE_BYTES = 1 << 40
SIZE_HELP = "a byte count from 1 to 1024G, such as 1024, 8M or 16Gi"


def size_bytes(size: int | str) -> int:
    text = str(size)
    if not re.fullmatch(_SIZE, text):
        raise ValueError(f"must be {SIZE_HELP}")
    number = text.rstrip("kKmMgGiB")
    unit = text[len(number) :][:1].lower()
    count = int(float(number) * SIZE_UNITS[unit])
    if not 1 <= count <= MAX_SIZE_BYTES:
        raise ValueError(f"must be {SIZE_HELP}")
    return count


def cel_size_bytes(field: str) -> str:
    """`size_bytes` in CEL."""
    units = "{'': 1.0, 'k': 1024.0, 'm': 1048576.0, 'g': 1073741824.0}"
    return f"double(string({field}).find('^[0-9.]+')) * {units}[string({field}).find('[kKmMgG]').lowerAscii()]"


def _checked_size(size: Any) -> Any:
    size_bytes(size)
    return size


def format_size(count: int) -> str:
    unit = next((power for power in (3, 2, 1) if count >= 1024**power), 0)
    return f"{count / 1024**unit:.4g} {('B', 'KiB', 'MiB', 'GiB')[unit]}"


_DURATION = r"^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$"
_DURATION_HELP = "must be a duration above zero, such as 90s, 30m or 1h30m"


def seconds(duration: str) -> int:
    parts = re.findall(r"(\d+)([hms])", duration)
    return sum(int(number) * {"h": 3600, "m": 60, "s": 1}[unit] for number, unit in parts)


def _checked_duration(duration: Any) -> Any:
    if not (isinstance(duration, str) and re.fullmatch(_DURATION, duration) and seconds(duration)):
        raise ValueError(_DURATION_HELP)
    return duration


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    return text


def _scalar_as_text(value: Any) -> Any:
    """YAML reads an unquoted true or 0.5 as something other than text."""
    return str(value).lower() if isinstance(value, bool | float) else value


Size = Annotated[int | str, BeforeValidator(_checked_size), int_or_string(pattern=_SIZE, maxLength=20)]
Duration = Annotated[
    str,
    BeforeValidator(_checked_duration),
    WithJsonSchema(
        {"type": "string", "maxLength": 20, "pattern": _DURATION} | rules(("self.matches('[1-9]')", _DURATION_HELP))
    ),
]
EnvValue = Annotated[
    StrictInt | Annotated[str, Field(max_length=4096), AfterValidator(_without_nul)],
    BeforeValidator(_scalar_as_text),
    int_or_string(maxLength=4096, pattern=r"^[^\x00]*$"),
]
_QUANTITY = r"^[0-9]{1,15}(\.[0-9]{1,9})?([mkMGTP]|[KMGTP]i)?$"
Quantity = Annotated[
    Annotated[StrictInt, Field(ge=0)] | Annotated[str, Field(pattern=_QUANTITY)],
    BeforeValidator(_scalar_as_text),
    int_or_string(pattern=_QUANTITY, maxLength=32, minimum=0),
]
Seconds = Annotated[int, Field(ge=0, le=2**31 - 1, strict=True)]
Name = Annotated[str, Field(min_length=1, max_length=253)]
Text = Annotated[str, Field(max_length=4096)]
# No colon or space: the dynamic loader splits its lists at them.
AbsolutePath = Annotated[str, Field(pattern=r"^/[^:;\s\x00]*$", max_length=1024)]

_ENV_NAME = "^[A-Za-z_][A-Za-z0-9_]*$"
EnvName = Annotated[str, Field(pattern=_ENV_NAME)]


def env_names_rule() -> Json:
    return rules((f"self.all(name, name.matches('{_ENV_NAME}'))", "a name may hold only letters, digits and _"))


Env = Annotated[dict[EnvName, EnvValue], Field(max_length=128, json_schema_extra=env_names_rule())]
StringMap = Annotated[dict[str, Text], Field(max_length=64)]


_DECIMAL_UNITS = {
    "n": 1e-9,
    "u": 1e-6,
    "": 1.0,
    "k": 1e3,
    "K": 1e3,
    "M": 1e6,
    "G": 1e9,
    "T": 1e12,
    "P": 1e15,
    "E": 1e18,
}
_BINARY_UNITS = {"Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40, "Pi": 2.0**50, "Ei": 2.0**60}


def quantity_value(quantity: int | str) -> float:
    """A Kubernetes quantity as a number.

    The client's `parse_quantity` does the same, but importing it loads the whole client, which would add over a second
    to `render` and `analyze`. A test holds the two to the same answers.
    """
    number = str(quantity).rstrip("numkKMGTPEi")
    unit = str(quantity)[len(number) :]
    if unit == "m":  # 0.001 has no exact float, so it is divided
        return float(number) / 1000
    factor = _BINARY_UNITS.get(unit) or _DECIMAL_UNITS.get(unit)
    if not factor:
        raise ValueError(f"{quantity} is not a quantity")
    return float(number) * factor


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(names: Iterable[str], most: int = 3) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def rounded(number: float, digits: int = 4) -> float:
    """Rounds to significant digits, as the links of a test cluster can be very slow."""
    return float(f"{number:.{digits}g}")


def _version_as_text(value: Any) -> Any:
    if not isinstance(value, str):
        raise ValueError('must be in quotes, as in "2.20": YAML would read that as the number 2.2')
    return value


Version = Annotated[str, Field(pattern=r"^[0-9]{1,2}(\.[0-9]{1,2}){0,2}$"), BeforeValidator(_version_as_text)]


def version_numbers(version: str) -> tuple[int, ...]:
    return (*map(int, version.split(".")), 0, 0)[:3]
