/* What this node has. Local: the answers differ between ranks. */
#pragma once

/* Bytes that this job may use on the node: its physical memory, or a tighter cgroup limit. */
double machine_memory(void);

/* Seconds on a clock that never jumps. */
double machine_seconds(void);
