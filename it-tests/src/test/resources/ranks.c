/* Says how large its world is. Given a word, its last rank aborts or exits early. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words) {
    int rank, size, sum;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (count > 1 && rank == size - 1 && *words[1] == 'a') MPI_Abort(MPI_COMM_WORLD, 9);
    if (count > 1 && rank == size - 1) exit(5);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d of %d on %s has %d\n", rank, size, getenv("DROVER_HOST"), sum);
    return MPI_Finalize();
}
