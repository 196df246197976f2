"""The calls of NCCL that the test program makes. This runs in the ranks."""

import ctypes
import socket
from ctypes import byref, c_char, c_char_p, c_int, c_size_t, c_void_p

from mpi4py import MPI

# NCCL's numbers, from nccl.h.
DATATYPES = {
    "int8": (0, 1), "uint8": (1, 1), "int32": (2, 4), "uint32": (3, 4), "int64": (4, 8), "uint64": (5, 8),
    "half": (6, 2), "float": (7, 4), "double": (8, 8), "bfloat16": (9, 2),
}  # fmt: skip
OPS = ("sum", "prod", "max", "min", "avg")
_NCCL_ERROR_STATUS = 3


class _UniqueId(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_byte * 128),)


def hostname() -> str:
    return socket.gethostname().partition(".")[0]


class Nccl:
    """One rank's communicator, on a stand-in for a GPU."""

    def __init__(self, gpu: int) -> None:
        self._cuda = ctypes.CDLL("libcuda.so.1")
        self._nccl = ctypes.CDLL("libnccl.so.2")
        self._cuda.standin_redirect(c_void_p(self._nccl._handle))
        self._nccl.ncclGetErrorString.restype = c_char_p
        self._nccl.ncclGetLastError.restype = c_char_p
        self._communicator = c_void_p()
        self._stream = c_void_p()
        self._buffer = c_void_p()
        self._cuda.cudaSetDevice(gpu)
        self._cuda.cudaStreamCreateWithFlags(byref(self._stream))

    def version(self) -> int:
        code = c_int()
        self._call("ncclGetVersion", byref(code))
        return code.value

    def connect(self, buffer_bytes: int) -> None:
        world = MPI.COMM_WORLD
        unique_id = _UniqueId()
        if world.rank == 0:
            self._call("ncclGetUniqueId", byref(unique_id))
        unique_id = _UniqueId.from_buffer_copy(world.bcast(bytes(unique_id)))
        self._cuda.cudaMalloc(byref(self._buffer), c_size_t(buffer_bytes))
        self._call("ncclCommInitRank", byref(self._communicator), world.size, unique_id, world.rank)

    def run(self, collective: str, elements: int, datatype: str, op: str) -> None:
        """Starts one operation. Where the ranks have shares, `elements` is the size of one."""
        data = (self._buffer, c_size_t(elements), DATATYPES[datatype][0])
        both = (self._buffer, *data)
        on = (self._communicator, self._stream)
        if collective == "all_reduce":
            self._call("ncclAllReduce", *both, OPS.index(op), *on)
        elif collective == "reduce_scatter":
            self._call("ncclReduceScatter", *both, OPS.index(op), *on)
        elif collective == "all_gather":
            self._call("ncclAllGather", *both, *on)
        elif collective == "broadcast":
            self._call("ncclBroadcast", *both, 0, *on)
        elif collective == "reduce":
            self._call("ncclReduce", *both, OPS.index(op), 0, *on)
        else:
            world = MPI.COMM_WORLD
            self._call("ncclGroupStart")
            for distance in range(world.size) if collective == "alltoall" else [1]:
                self._call("ncclSend", *data, (world.rank + distance) % world.size, *on)
                self._call("ncclRecv", *data, (world.rank - distance) % world.size, *on)
            self._call("ncclGroupEnd")

    def check(self) -> None:
        """Ends the program if NCCL has met an error in the background."""
        error = c_int()
        self._call("ncclCommGetAsyncError", self._communicator, byref(error))
        self._exit_on(error.value)

    def close(self) -> None:
        self._call("ncclCommDestroy", self._communicator)

    def connected_adapters(self) -> set[str]:
        return set((c_char * 1024).in_dll(self._cuda, "standin_connected").value.decode().split())

    def _call(self, function: str, *arguments: object) -> None:
        self._exit_on(getattr(self._nccl, function)(*arguments))

    def _exit_on(self, error: int) -> None:
        if error:
            texts = self._nccl.ncclGetErrorString(error) + b" / " + self._nccl.ncclGetLastError(None)
            print(f"{hostname()}: Test NCCL failure library.py:1 '{texts.decode()}'", flush=True)
            ctypes.CDLL(None)._exit(_NCCL_ERROR_STATUS)
