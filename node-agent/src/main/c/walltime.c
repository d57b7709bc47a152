#include "walltime.h"

#include "events.h"
#include "record.h"

static long long limit_millis = NEVER;
static long long counted_from, paused_at = NEVER; /* each pause moves the first on */
static bool counting, warned;

void start_walltime(void) {
    if (limit_millis == NEVER && field("walltimeSeconds")) limit_millis = 1000 * atoll(field("walltimeSeconds"));
    counted_from = now();
    counting = true;
}

void pause_walltime(bool paused) {
    if (!paused && paused_at != NEVER) counted_from += now() - paused_at;
    paused_at = paused ? least(paused_at, now()) : NEVER;
}

void end_walltime(void) {
    counting = false;
}

static long long warning_millis(void) {
    return 1000 * atoll(field("warnSeconds") ?: "0");
}

/* A job that was warned is warned again, if its new limit puts that moment in the future. */
void set_walltime(long long serial, long long seconds) {
    static long long obeyed = LLONG_MIN;
    if (serial <= obeyed) return;
    obeyed = serial;
    limit_millis = 1000 * seconds;
    if (limit_millis - warning_millis() > least(paused_at, now()) - counted_from) warned = false;
    note("walltimeSerial=%lld", serial);
    tell_agent();
}

long long walltime_at(void) {
    return counting && paused_at == NEVER && limit_millis != NEVER ? counted_from + limit_millis : NEVER;
}

long long warning_at(void) {
    return !warned && walltime_at() != NEVER && field("warnSignal") ? walltime_at() - warning_millis() : NEVER;
}

void note_warned(void) {
    warned = true;
}
