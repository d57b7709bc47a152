package dev.drover.agent;

import dev.drover.agent.link.Enrolment;
import dev.drover.agent.link.LinkChecks;
import dev.drover.agent.work.StateFiles;
import dev.drover.protocol.Finding;
import dev.drover.protocol.HostFacts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Looks at a host from the inside, for when the servers cannot. It changes nothing, and runs beside the agent. */
final class Doctor {
    private static final int VERSION = 1;
    private static final String FILE = "agent/facts.json";

    /** What the last agent found as it started. Only it can tell: the doctor has other cgroups, and other flags. */
    private record Found(int version, HostFacts facts) {}

    private Doctor() {}

    static void remember(Path dataDir, HostFacts facts) throws IOException {
        StateFiles.write(dataDir.resolve(FILE), new Found(VERSION, facts));
    }

    static List<Finding> examine(Path dataDir) throws IOException {
        Path state = dataDir.resolve("agent");
        if (Files.exists(dataDir)
                && (!Files.isExecutable(dataDir) || (Files.exists(state) && !Files.isExecutable(state)))) {
            throw new IOException("This account may not read " + state + ". Run the doctor as the agent's user.");
        }
        Enrolment enrolment = Enrolment.read(state).orElse(null);
        if (enrolment == null) {
            return List.of(new Finding.Check("host", "link")
                    .fault(
                            "No agent in " + dataDir + " has joined a cluster.",
                            "Give the agent's own --data-dir, or run drover host invite and start it as that says."));
        }
        String host = enrolment.host();
        Finding.Check agent = new Finding.Check(host, "agent");
        List<Finding> findings = new ArrayList<>();
        findings.add(
                AgentLock.isHeld(dataDir)
                        ? agent.ok("It is running.")
                        : agent.fault("It is not running.", "Start it with: drover agent --data-dir " + dataDir));
        findings.addAll(LinkChecks.of(enrolment.controlPlane(state, null)));
        StateFiles.read(dataDir.resolve(FILE), VERSION, Found.class)
                .map(Found::facts)
                .ifPresent(facts -> {
                    findings.add(Finding.ofCgroups(host, facts.tracking(), facts.notEnforced()));
                    findings.add(Finding.ofLibvirt(host, facts.accelerator(), facts.whyNoVms()));
                    findings.addAll(facts.findings());
                });
        return findings;
    }
}
