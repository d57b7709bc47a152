# shellcheck shell=bash
# R's batchtools, on Torque and on Slurm: single jobs, an array, and a job that it kills.

# The mail directive draws a warning, which must not end up in the id.
cat >torque.tmpl <<'END'
#!/bin/bash
#PBS -N <%= job.name %>
#PBS -o <%= log.file %>
#PBS -j oe
#PBS -m a
#PBS -l walltime=<%= resources$walltime %>,nodes=1:ppn=1,vmem=900M
<%= if (array.jobs) sprintf("#PBS -t 1-%i", nrow(jobs)) else "" %>
Rscript -e 'batchtools::doJobCollection("<%= uri %>")'
END
Rscript - <<'END'
library(batchtools)
systems <- list(
  torque = makeClusterFunctionsTORQUE("torque.tmpl", scheduler.latency = 0, fs.latency = 5),
  slurm = makeClusterFunctionsSlurm("slurm-simple"))
for (name in names(systems)) {
  registry <- makeRegistry(name, seed = 1)
  registry$cluster.functions <- systems[[name]]
  needs <- list(walltime = 900, ncpus = 1, memory = 900)
  batchMap(function(x) { if (x == 6) Sys.sleep(600); x^2 }, x = 1:6)
  submitJobs(c(1, 2, 6), resources = needs)
  submitJobs(data.frame(job.id = 3:5, chunk = 1L), resources = c(needs, chunks.as.arrayjobs = TRUE))
  stopifnot(waitForJobs(1:5, sleep = 1), sum(unlist(reduceResultsList(1:5))) == 55, 6 %in% findOnSystem()$job.id, killJobs(6)$killed)
}
END
