"""What the tests of workloads share."""

import json
import subprocess
from pathlib import Path

import npuemu

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
DIGITS = ROOT / "models" / "examples" / "digits" / "digits_vela.tflite"
# All of these are for an Ethos-U55-128. The second has two jobs with an operator of the CPU between them.
CLASSIFIER = FIXTURES / "networks" / "classifier-int8" / "ethos-u55-128.tflite"
TWO_JOBS = FIXTURES / "networks" / "cpu-between-int8" / "ethos-u55-128.tflite"
CASCADE = FIXTURES / "networks" / "cascade-int8" / "ethos-u55-128.size.tflite"
FOR_U55_256 = FIXTURES / "networks" / "classifier-int8" / "ethos-u55-256.vela3_9_0.tflite"
RELOCATABLE = FIXTURES / "relocatable" / "short_header.bin"
# Its software takes no time, so a network of one job is nothing but that job.
BARE_NPU = {"cpu.invoke_cycles": 0, "cpu.job_cycles": 0, "cpu.cache_line_cycles": 0}


def simulate(tasks, **keys):
    return npuemu.workload({"format_version": 1, "tasks": tasks, **keys})


def on_cpu(ms, period_ms=None, **keys):
    return {"work": {"ms": ms}, **({"period_ms": period_ms} if period_ms else {}), **keys}


def profile_of_run(network, *options):
    command = [npuemu.executable(), "run", network, "--profile=-", "-q", *options]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def ms(seconds):
    """To the nanosecond."""
    return round(1e3 * seconds, 6)
