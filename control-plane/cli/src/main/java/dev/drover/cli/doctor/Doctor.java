package dev.drover.cli.doctor;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Shows what the servers find amiss with the cluster, or what an agent's own program finds on its host. */
public final class Doctor {
    private static final Option DATA_DIR = Option.of(
            "--data-dir", "DIR", "Check this machine's agent, which keeps its state in DIR. It needs no token");
    private static final Option ALL = Option.flag("--all", "Also show each check that a host passes");

    private Doctor() {}

    public static Command command() {
        return Command.of(
                "doctor [HOST]",
                "Check the cluster or a host, and say how to mend each finding. Exits 1 on a fault",
                "--data-dir /var/lib/drover",
                Doctor::run,
                DATA_DIR,
                ALL);
    }

    private static int run(Invocation call) throws IOException {
        List<String> hosts = call.arguments().operands();
        String dataDir = call.arguments().text(DATA_DIR);
        if (hosts.size() + (dataDir == null ? 0 : 1) > 1) {
            throw Failure.usage("The doctor looks at one thing at a time. Give one host, or --data-dir, or neither.");
        }
        Document page = dataDir != null
                ? fromAgent(call.environment().path(dataDir))
                : call.client().send(Request.get("doctor").query("host", hosts.isEmpty() ? null : hosts.get(0)));
        List<Document> findings = page.list("items", Document.class);
        boolean brief = dataDir == null && hosts.isEmpty() && !call.arguments().has(ALL);
        call.print(findings, all -> text(all, brief));
        return findings.stream().anyMatch(finding -> finding.text("level").equals("fault")) ? Failure.FAILED : 0;
    }

    /** Each of its checks has a deadline, so the read ends. */
    private static Document fromAgent(Path dataDir) throws IOException {
        Process agent = new ProcessBuilder(
                        Path.of(System.getProperty("drover.home", ""), "bin/drover")
                                .toString(),
                        "agent",
                        "--check",
                        "--data-dir",
                        dataDir.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        byte[] json = agent.getInputStream().readAllBytes();
        if (json.length == 0) {
            throw Failure.failed("The host could not be checked, for the reason above.");
        }
        return JsonText.read(json, "The agent's findings");
    }

    private static String text(List<Document> findings, boolean brief) {
        Table table = new Table().row("LEVEL", "SUBJECT", "CHECK", "FINDING");
        int passed = 0;
        for (Document finding : findings) {
            if (brief && !finding.has("remedy") && !finding.text("subject").equals("cluster")) {
                passed++;
                continue;
            }
            table.row(finding.text("level"), finding.text("subject"), finding.text("check"), finding.text("found"));
            if (finding.has("remedy")) {
                table.row("", "", "", finding.text("remedy"));
            }
        }
        return table + (passed == 0 ? "" : "Hosts passed " + passed + " more, which --all shows.\n");
    }
}
