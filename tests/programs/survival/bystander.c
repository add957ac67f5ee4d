/* A correct program that does something awkward. Alone, it prints what it can observe of its own process and exits
   with 5; with a second argument it is an MPI job. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void write_file(const char* name) {
    errno = EDOM;
    const hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    printf("%s: created %d, errno %d\n", name, file >= 0, errno);
    errno = EDOM;
    const herr_t closed = H5Fclose(file);
    printf("%s: closed %d, errno %d\n", name, closed, errno);
    fflush(stdout);
}

static int entries(const char* path) {
    int count = 0;
    DIR* folder = opendir(path);
    while (readdir(folder)) ++count;
    closedir(folder);
    return count;
}

static void describe_process(void) {
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    int handlers = 0;
    for (int number = 1; number < 32; ++number) {
        struct sigaction action;
        handlers += sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL;
    }
    printf("%d descriptors, %d threads, %d handlers, empty mask %d, children %d\n", entries("/proc/self/fd"),
           entries("/proc/self/task"), handlers, sigisemptyset(&blocked), waitpid(-1, NULL, WNOHANG | __WALL));
}

static void await(const char* flag) {
    close(creat("ready", 0600));
    while (access(flag, F_OK) != 0) usleep(10000);
}

static void* make_calls(void* comm) {
    for (int step = 0; step < 5; ++step) MPI_Barrier(*(MPI_Comm*)comm);
    return NULL;
}

static void threads_and_forks(void) {
    MPI_Comm comms[2];
    pthread_t threads[2];
    for (int at = 0; at < 2; ++at) MPI_Comm_dup(MPI_COMM_WORLD, &comms[at]);
    for (int round = 0; round < 3; ++round) {
        for (int at = 0; at < 2; ++at) pthread_create(&threads[at], NULL, make_calls, &comms[at]);
        if (fork() == 0) _exit(0);
        wait(NULL);
        for (int at = 0; at < 2; ++at) pthread_join(threads[at], NULL);
    }
    for (int at = 0; at < 2; ++at) MPI_Comm_free(&comms[at]);
}

static int parallel(const char* way, char** argv) {
    int rank = 0, level = 0;
    MPI_Comm other;
    MPI_Init_thread(NULL, NULL, strcmp(way, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&other);
    const int spawned = other != MPI_COMM_NULL;
    if (strcmp(way, "threads") == 0) threads_and_forks();
    if (strcmp(way, "waits") == 0 && rank == 0) await("go");
    if (strcmp(way, "spawns") == 0) {
        if (!spawned)
            MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
        MPI_Bcast(&level, 1, MPI_INT, spawned ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL, other);
        if (spawned) MPI_Barrier(MPI_COMM_WORLD);
        MPI_Comm_disconnect(&other);
    }
    int sum = rank + 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // sums
    if (rank == 0 && !spawned) printf("sum %d\n", sum);
    return MPI_Finalize();
}

int main(int argc, char** argv) {
    const char* way = argv[1];
    if (argc > 2) return parallel(way, argv);
    write_file("first.h5");
    if (strcmp(way, "waits") == 0) await("go");
    if (strcmp(way, "execs") == 0) execl(argv[0], argv[0], "plain", NULL);
    if (strcmp(way, "forks") == 0) {
        if (fork() == 0) {
            write_file("child.h5");
            exit(6);
        }
        int status = 0;
        wait(&status);
        printf("child %d\n", WEXITSTATUS(status));
    }
    if (strcmp(way, "closes") == 0) {
        const int out = fcntl(STDOUT_FILENO, F_DUPFD, 200);
        for (int number = 0; number < 200; ++number) close(number);
        for (int number = 0; number < 8; ++number) open("own.txt", O_WRONLY | O_CREAT | O_APPEND, 0600);
        dup2(out, STDOUT_FILENO);
    }
    write_file("second.h5");
    describe_process();
    return 5;
}
