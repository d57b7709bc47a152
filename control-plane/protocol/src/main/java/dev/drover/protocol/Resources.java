package dev.drover.protocol;

/** What a host has, or what a VM or job draws from it. */
public record Resources(Cpus cpus, long memoryBytes, int gpus) {
    public static final Resources NONE = new Resources(Cpus.NONE, 0, 0);

    public Resources plus(Resources other) {
        return new Resources(
                new Cpus(cpus.millis() + other.cpus.millis()), memoryBytes + other.memoryBytes, gpus + other.gpus);
    }

    public Resources times(int count) {
        return new Resources(new Cpus(cpus.millis() * count), memoryBytes * count, gpus * count);
    }

    public Resources minus(Resources other) {
        return new Resources(
                new Cpus(cpus.millis() - other.cpus.millis()), memoryBytes - other.memoryBytes, gpus - other.gpus);
    }

    public boolean covers(Resources need) {
        return cpus.millis() >= need.cpus.millis() && memoryBytes >= need.memoryBytes && gpus >= need.gpus;
    }

    /** For people: "2 CPUs, 512 MiB". */
    public String describe() {
        return cpus
                + (cpus.equals(Cpus.ONE) ? " CPU" : " CPUs")
                + (memoryBytes == 0 ? "" : ", " + Sizes.format(memoryBytes))
                + (gpus == 0 ? "" : ", " + gpus + (gpus == 1 ? " GPU" : " GPUs"));
    }
}
