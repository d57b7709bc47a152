package dev.drover.server.scheduler;

import dev.drover.protocol.Resources;
import dev.drover.server.dispatch.SchedulingRules;

/** CPUs, GiB of memory and GPUs; or, multiplied by a time, so many seconds of each. They are weighed only when compared. */
public record Amount(double cpus, double gibs, double gpus) {
    static final Amount NONE = new Amount(0, 0, 0);

    static Amount of(Resources resources) {
        return new Amount(
                resources.cpus().millis() / 1000.0, resources.memoryBytes() / (double) (1 << 30), resources.gpus());
    }

    Amount plus(Amount other, double times) {
        return new Amount(cpus + other.cpus * times, gibs + other.gibs * times, gpus + other.gpus * times);
    }

    double weighed(SchedulingRules rules) {
        return rules.weigh(cpus, gibs, gpus);
    }
}
