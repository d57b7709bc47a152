package dev.drover.cli.local;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Endpoint;
import dev.drover.cli.client.Environment;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import java.nio.file.Path;
import java.util.Optional;

/** A local cluster that is up, and its one host. */
public record Running(Endpoint endpoint, Document host, Path dataDir) {
    public Path clientFile() {
        return dataDir.resolve(Endpoint.FILE_NAME);
    }

    public String describe() {
        String vms = host.is("runsVms")
                ? "runs VMs with " + host.text("accelerator") + "."
                : "runs no VMs. " + host.text("whyNoVms");
        return "Drover is up at " + endpoint + ", with its data in " + Text.harmless(dataDir.toString()) + "\n"
                + "Host " + host.text("name") + " has "
                + host.object("capacity").resources().describe() + " and " + Text.harmless(vms) + "\n";
    }

    /** What to type so that later commands reach this cluster, or nothing if they do already. */
    public Optional<String> export(Environment environment) {
        try {
            if (Endpoint.configured(environment).equals(endpoint)) {
                return Optional.empty();
            }
        } catch (Failure noneKnown) {
            // As with another cluster, the user must point at this one.
        }
        String unset = environment.get("DROVER_URL") == null && environment.get("DROVER_TOKEN") == null
                ? ""
                : "unset DROVER_URL DROVER_TOKEN; ";
        return Optional.of(
                unset + "export DROVER_CONFIG=" + Text.quoted(clientFile().toString()));
    }
}
