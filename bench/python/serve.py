"""The Python runner: implements `PythonMethods` of lib/protocol.ts, with one JSON message on each line."""

import json
import re
import sys
import traceback
from time import perf_counter

import numpy as np
import sklearn
from threadpoolctl import threadpool_info

import datasets
import exact
from tasks import TASK_FACTORIES

task_cache = {}


def convert_keys_to_snake_case(message):
    return {re.sub("[A-Z]", r"_\g<0>", key).lower(): value for key, value in message.items()}


def get_task(job):
    key = json.dumps(job)
    if key not in task_cache:
        task_cache[key] = TASK_FACTORIES[job["task"]](datasets.load_matrix(job["data"]), **job["options"])
    return task_cache[key]


def prepare_job(job):
    get_task(job)


def time_job(job, batch_ms=0):
    task = get_task(job)
    times = []
    deadline = perf_counter() + batch_ms / 1000
    while not times or perf_counter() < deadline:
        start = perf_counter()
        result = task.run()
        times.append((perf_counter() - start) * 1000)
    values = [float(value) for value in task.get_values(result)]
    return {"times": times, "values": values, "solver": task.get_solver()}


def get_versions():
    blas = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), {})
    details = ", ".join(str(blas[key]) for key in ("internal_api", "version", "architecture") if key in blas)
    thread_count = blas.get("num_threads")
    return f"scikit-learn {sklearn.__version__}, NumPy {np.__version__} ({details}), {thread_count} threads"


METHODS = {
    "prepareJob": prepare_job,
    "timeJob": time_job,
    "releaseJobs": task_cache.clear,
    "getVersions": get_versions,
    "generateDataset": datasets.generate_dataset,
    "computeVariances": exact.compute_variances,
    "computeKernelEigenvalues": exact.compute_kernel_eigenvalues,
    "computeKernelResidual": exact.compute_kernel_residual,
    "computeSubspaceError": exact.compute_subspace_error,
}

for line in sys.stdin:
    request = json.loads(line, object_hook=convert_keys_to_snake_case)
    try:
        reply = {"result": METHODS[request["method"]](**request["params"])}
    except Exception:  # noqa: BLE001 (the driver reports every error)
        reply = {"error": traceback.format_exc()}
    print(json.dumps(reply), flush=True)
