# shellcheck shell=bash
# Toil, on Slurm and on Torque.

cat >compute.py <<'END'
import os

from toil.common import Toil
from toil.job import Job


def square(number):
    assert "DROVER_JOB_ID" in os.environ
    return number * number


def add(numbers):
    return sum(numbers)


def spread(job):
    return job.addFollowOnFn(add, [job.addChildFn(square, number).rv() for number in (1, 2, 3)]).rv()


if __name__ == "__main__":
    with Toil(Job.Runner.getDefaultArgumentParser().parse_args()) as toil:
        assert toil.start(Job.wrapJobFn(spread)) == 14
END
for system in slurm torque; do
  PATH=$(dirname "$(command -v sbatch)"):/usr/bin:$PATH python3 compute.py "file:$PWD/$system" --batchSystem "$system" --disableCaching
done
