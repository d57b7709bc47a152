#include "clock.h"

#include <time.h>

long long millis(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}

long long now(void) {
    return millis(CLOCK_MONOTONIC);
}

/* Others go on counting while this host is suspended. */
long long boot_millis(void) {
    return millis(CLOCK_BOOTTIME);
}

long long least(long long one, long long other) {
    return one < other ? one : other;
}

long long micros(const struct rusage *used) {
    return (used->ru_utime.tv_sec + used->ru_stime.tv_sec) * 1000000LL + used->ru_utime.tv_usec + used->ru_stime.tv_usec;
}

long long cpu_micros(int whose) {
    struct rusage used;
    getrusage(whose, &used);
    return micros(&used);
}
