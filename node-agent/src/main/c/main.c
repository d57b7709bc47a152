/* drover-supervise does for jobs and leases what a JVM cannot. The agent decides; docs/agent.md has the formats. */
#include "devices.h"
#include "fence.h"
#include "launcher.h"
#include "owner.h"

int main(int count, char **arguments) {
    if (count == 2 && !strcmp(arguments[1], "serve")) serve();
    if (count == 2 && !strcmp(arguments[1], "fence")) fence();
    if (count == 4 && !strcmp(arguments[1], "open")) hold_output(arguments[2], arguments[3]);
    if (count == 3 && !strcmp(arguments[1], "account")) return why_not_ordinary(arguments[2]) != NULL;
    if (count == 3 && !strcmp(arguments[1], "devices")) return !can_deny_devices(arguments[2]);
    fputs("drover-supervise is run by the Drover agent, not by hand.\n", stderr);
    return 2;
}
