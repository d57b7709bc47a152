package dev.drover.it.scale;

import static dev.drover.it.scale.Table.number;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Times VMs that are released together, on a cluster of its own, until the last one's agent has its order. */
final class Release {
    private static final int ROUNDS = 5;

    private Release() {}

    static void run(Plan plan, Table table) throws IOException {
        int hosts = Math.min(100, plan.hosts());
        int vms = 10 * hosts;
        List<String> seconds = new ArrayList<>();
        double last = Double.NaN;
        try (Farm farm = new Farm(plan.launcher(), plan.servers(), 10 * ROUNDS)) {
            farm.grow(hosts, 0, 0);
            for (int round = 1; round <= ROUNDS; round++) {
                farm.client.post("/v1/scheduler/pause", "");
                farm.createVms(vms);
                Waits.sleep(plan.window().dividedBy(2));
                int goal = round * vms;
                long began = System.nanoTime();
                farm.client.post("/v1/scheduler/resume", "");
                boolean ordered = farm.await(Farm.PATIENCE, () -> farm.fleet.vmsOrdered.get() >= goal);
                last = ordered ? Waits.secondsSince(began) : Double.NaN;
                seconds.add(number(last));
            }
        }
        table.begin(number(vms) + " VMs released on " + hosts + " hosts");
        table.row("Until the last is ordered, in turn from cold", String.join("; ", seconds) + " s", "1 s", last <= 1);
    }
}
