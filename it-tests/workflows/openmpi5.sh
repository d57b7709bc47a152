# shellcheck shell=bash
# Open MPI 5 under srun, on two hosts. SlurmIT has Open MPI 4 and MPICH.

cc -I"$OPENMPI5/include" -o ranks "$WORKFLOWS/../src/test/resources/ranks.c" -L"$OPENMPI5/lib" -Wl,-rpath,"$OPENMPI5/lib" -lmpi
export OMPI_MCA_pml=ob1 OMPI_MCA_btl_tcp_if_include=lo
diff <(srun -N2 --ntasks-per-node=2 ./ranks | sort) - <<END
rank 0 of 4 on local has 6
rank 1 of 4 on local has 6
rank 2 of 4 on second has 6
rank 3 of 4 on second has 6
END
