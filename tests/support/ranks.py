"""The processes of a job from program.start()."""

import os
from pathlib import Path


def pid_of_rank(job, rank):
    """None until mpirun has started that rank."""
    family = [job.pid]
    for pid in family:
        try:
            if f"OMPI_COMM_WORLD_RANK={rank}".encode() in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
                return pid
            for thread in os.listdir(f"/proc/{pid}/task"):
                family += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split())
        except (FileNotFoundError, ProcessLookupError):
            pass
    return None


def status_field(pid, name):
    """The first word of a line of /proc/PID/status."""
    return Path(f"/proc/{pid}/status").read_text().split(f"\n{name}:")[1].split()[0]
