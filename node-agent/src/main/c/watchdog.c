/*
 * The fence's watchdog device. Each feed is a line with the timeout in seconds, and a line "V" disarms it. A real
 * device takes any bytes as a feed, so a FIFO can stand in for it, and its reader learns all that it needs.
 */
#include "watchdog.h"

#include "clock.h"

#include <linux/watchdog.h>
#include <sys/ioctl.h>

enum { LEAST_MILLIS_BETWEEN_FEEDS = 400 };

static char *path, *fault;
static int device = -1, asked, timeout; /* the seconds from a feed to the reset */
static int timeouts_to_reset = 1;
static bool real, ever_tried;
static long long fed_at;

/* An armed one is kept. Empty means none. */
void choose_watchdog(const char *wanted) {
    if (device >= 0) return;
    free(path);
    path = *wanted ? text("%s", wanted) : NULL;
}

bool watchdog_is_chosen(void) {
    return path;
}

bool watchdog_is_open(void) {
    return device >= 0;
}

/* "none", "armed", or what is wrong. */
const char *watchdog_state(void) {
    return !path ? "none" : fault ? fault : device >= 0 ? "armed" : "it waits for a holder to die";
}

static void blame(char *what) {
    free(fault);
    fault = what;
}

static void close_device(void) {
    close(device);
    device = -1;
}

static bool open_device(void) {
    struct stat kind;
    struct watchdog_info info;
    ever_tried = true;
    asked = 0;
    device = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY);
    if (device < 0) {
        blame(text("it cannot be opened: %m"));
        return false;
    }
    bool stand_in = fstat(device, &kind) == 0 && S_ISFIFO(kind.st_mode);
    real = !stand_in && ioctl(device, WDIOC_GETSUPPORT, &info) == 0;
    /* Intel's chipsets only take note of the first. */
    timeouts_to_reset = real && !strcmp((char *)info.identity, "iTCO_wdt") ? 2 : 1;
    if (!real && !stand_in) {
        blame(text("it is not a watchdog"));
        close_device();
    }
    return device >= 0;
}

static bool feed(void) {
    fed_at = boot_millis();
    return dprintf(device, "%d\n", timeout) > 0;
}

/*
 * Feeds it only if the machine would still be reset by the given time. Opening it, or setting its timeout, is a feed
 * too. A third of W is what remains after the KILL, so a fence that dies before that also leaves time enough.
 */
void feed_watchdog(int shortest_w, long long reset_by) {
    int wanted = shortest_w / 3;
    bool as_set = device >= 0 && asked == wanted;
    if (!path || boot_millis() + 1000LL * (as_set ? timeout : wanted) > reset_by) return;
    if (as_set && boot_millis() < fed_at + LEAST_MILLIS_BETWEEN_FEEDS) return;
    if (device < 0 && !open_device()) return;
    if (!as_set) {
        asked = wanted;
        timeout = wanted / timeouts_to_reset;
        if (real && ioctl(device, WDIOC_SETTIMEOUT, &timeout) && ioctl(device, WDIOC_GETTIMEOUT, &timeout)) timeout = 0;
        timeout *= timeouts_to_reset;
    }
    if (!feed()) {
        blame(text("it cannot be fed: %m"));
    } else if (timeout <= 0 || timeout >= shortest_w) {
        blame(text("its timeout cannot be set below %d s", shortest_w));
    } else {
        blame(NULL);
    }
}

void disarm_watchdog(void) {
    /* A fence that was killed may have left it armed. */
    if (path && !ever_tried) open_device();
    if (device < 0) return;
    int off = WDIOS_DISABLECARD;
    if (real && ioctl(device, WDIOC_SETOPTIONS, &off)) {
        feed(); /* The kernel's "nowayout": it must be fed for as long as the host is up. */
        return;
    }
    write_all(device, "V\n", 2);
    close_device();
}
