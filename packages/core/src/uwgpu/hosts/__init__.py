"""Where a plan runs. This is the only part of core with processes, threads and sockets."""
