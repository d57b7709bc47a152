# shellcheck shell=bash
# submitit: an array, and a job that saves its work near its time limit and is requeued.

cat >compute.py <<'END'
import time

import submitit


class Training(submitit.helpers.Checkpointable):
    def __init__(self):
        self.runs = 0

    def __call__(self):
        self.runs += 1
        if self.runs == 1:
            time.sleep(600)
        return self.runs


executor = submitit.AutoExecutor(folder="logs")
assert executor.cluster == "slurm"
# It is signalled 90 s before its limit.
executor.update_parameters(timeout_min=2)
training = executor.submit(Training())
assert [job.result() for job in executor.map_array(pow, [2, 3, 4], [2, 2, 2])] == [4, 9, 16]
assert training.result() == 2
assert "Requeued job" in training.stdout(), training.stdout()
END
"$PYTHON" compute.py
