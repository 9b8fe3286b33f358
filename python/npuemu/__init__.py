"""Runs compiled networks on emulated Arm Ethos-U and ST Neural-ART NPUs."""

from npuemu._locations import executable
from npuemu.advising import Advice, Assessment, advise
from npuemu.batches import BatchError, BatchResult
from npuemu.device import Device, LayerName, Model, Result, Task, load
from npuemu.errors import Error, Status
from npuemu.machine import Machine, MemoryEvent
from npuemu.operators import Operation
from npuemu.profile import Command, Finding, Layer, MemoryUse, Profile
from npuemu.running import run
from npuemu.sweeping.sweeper import sweep
from npuemu.tensors import LayerTensor, Tensor
from npuemu.verification import Verdict, verify
from npuemu.workload_results import WorkloadFile, WorkloadResult
from npuemu.workloads import read_workload, workload

__all__ = [
    "Advice",
    "Assessment",
    "BatchError",
    "BatchResult",
    "Command",
    "Device",
    "Error",
    "Finding",
    "Layer",
    "LayerName",
    "LayerTensor",
    "Machine",
    "MemoryEvent",
    "MemoryUse",
    "Model",
    "Operation",
    "Profile",
    "Result",
    "Status",
    "Task",
    "Tensor",
    "Verdict",
    "WorkloadFile",
    "WorkloadResult",
    "advise",
    "executable",
    "load",
    "read_workload",
    "run",
    "sweep",
    "verify",
    "workload",
]
