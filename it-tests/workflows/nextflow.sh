# shellcheck shell=bash
# The commands of Nextflow's Slurm and PBS Pro executors, as its source has them.

cat >.command.run <<END
#!/bin/bash
#SBATCH -J nf-ALIGN_(1)
#SBATCH -o $PWD/.command.log
#SBATCH --no-requeue
#SBATCH --signal B:USR2@30
#SBATCH -c 2
#SBATCH -t 00:01:00
#SBATCH --mem 2048M
#SBATCH -p default
trap 'echo 140 >.exitcode; exit 140' USR2
sleep 600 &
wait
END
status() { squeue --noheader -o '%i %t' -t all -p default -u "$USER" | grep "^$1 "; }

[[ $(sbatch .command.run 2>&1) =~ ^Submitted\ batch\ job\ ([0-9]+)$ ]]
warned=${BASH_REMATCH[1]}
[[ $(sbatch .command.run 2>&1) =~ ^Submitted\ batch\ job\ ([0-9]+)$ ]]
killed=${BASH_REMATCH[1]}
until [[ $(status "$killed") == "$killed R" ]]; do sleep 1; done
scancel "$killed"
until [[ $(status "$warned") == "$warned F" ]]; do sleep 1; done
[[ $(<.exitcode) == 140 && $(status "$killed") == "$killed CA" ]]

id=$(printf '#PBS -N nf-ALIGN_1\n#PBS -j oe\n#PBS -l select=1:ncpus=2:mem=2048mb\nsleep 600\n' | qsub -N nf-ALIGN_1 2>&1)
# shellcheck disable=SC2046
qstat -f $(qstat -B | grep -Ev '(^Server|^---)' | awk -v ORS=' ' '{print "@"$1}') | grep -E '(Job Id:|job_state =)' >states
grep -A1 -Fx "Job Id: $id" states | grep 'job_state = [QR]'
qdel "$id"
