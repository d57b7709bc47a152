package dev.drover.cli.condor;

import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.Suggestions;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** HTCondor's commands, by what Drover makes of them. Each is named in lower case, without underscores. */
final class Commands {
    private static final Map<String, String> ALIASES = Map.of(
            "args",
            "arguments",
            "env",
            "environment",
            "cmd",
            "executable",
            "iwd",
            "initialdir",
            "stdin",
            "input",
            "stdout",
            "output",
            "stderr",
            "error",
            "prio",
            "priority",
            "jobbatchname",
            "batchname",
            "my.jobbatchname",
            "batchname");

    private static final Set<String> READ = words(
            "executable arguments environment getenv input output error initialdir universe requestcpus requestmemory requestgpus "
                    + "requirements rank hold priority batchname maxretries allowedexecuteduration allowedjobduration my.maxruntime my.jobflavour maxmaterialize deferraltime "
                    + "notification notifyuser requestdisk concurrencylimits gpusminimumcapability gpusmaximumcapability dockerimage containerimage my.singularityimage "
                    + "log killsig removekillsig onexithold onexitremove accountinggroup shouldtransferfiles whentotransferoutput transferexecutable transferinputfiles transferoutputfiles transferoutputremaps");

    private static final Map<String, String> HARMLESS = table(
            "emailattributes",
            "a job has no attributes of its own",
            "logxml",
            "the log is written as text",
            "onexitholdreason onexitholdsubcode killsigtimeout",
            "Drover has nothing of the kind",
            "streamoutput streamerror streaminput",
            "output is written as it comes, and travels at the end if files are transferred",
            "maxidle niceuser accountinggroupuser",
            "the queue and the fair share decide who goes first",
            "jobleaseduration keepclaimidle copytospool imagesize coresize description wantgracefulremoval jobmaxvacatetime leaveinqueue runasowner "
                    + "periodicrelease deferralwindow deferralpreptime jobmachineattrs submiteventnotes",
            "Drover has nothing of the kind");

    private static final Map<String, String> REFUSED = table(
            "my.wantdocker",
            "Give universe = docker and docker_image.",
            "periodicremove periodichold",
            "For a time limit, use allowed_execute_duration.",
            "retryuntil successexitcode checkpointexitcode",
            "A job fails unless it exits 0. Use max_retries, or decide in a script.",
            "concurrencylimitsexpr",
            "Name them in concurrency_limits.",
            "cronminute cronhour crondayofmonth cronmonth crondayofweek",
            "Submit it from cron.",
            "requiregpus gpusminimummemory gpusminimumruntime",
            "Choose hosts by a label in requirements.",
            "machinecount",
            "Use a Slurm or PBS script, or drover job submit --nodes.",
            "outputdestination preserverelativepaths transferplugins transfercheckpointfiles encryptinputfiles encryptoutputfiles remoteinitialdir transferinput transferoutput transfererror",
            "Files travel between initialdir and the top of the job's directory. Leave it out.",
            "x509userproxy usex509userproxy useoauthservices usescitokens gridresource noopjob my.precmd my.postcmd",
            "Do that in a script, and make it the executable.");

    private Commands() {}

    private static Set<String> words(String text) {
        return Set.of(text.split(" "));
    }

    private static Map<String, String> table(String... namesThenWords) {
        Map<String, String> table = new HashMap<>();
        for (int i = 0; i < namesThenWords.length; i += 2) {
            for (String name : words(namesThenWords[i])) {
                table.put(name, namesThenWords[i + 1]);
            }
        }
        return table;
    }

    /** Those that Drover honours, expanded and by name. It warns of the harmless ones, and refuses the rest. Any other key is a macro. */
    static Map<String, Directive> of(Macros macros, int queueLine, Warnings warnings) {
        Map<String, Directive> read = new HashMap<>();
        for (Directive written : macros.settings(queueLine)) {
            String plain = Macros.command(written.name());
            String name = ALIASES.getOrDefault(plain, plain);
            if (READ.contains(name)) {
                Directive setting = macros.expanded(written);
                read.compute(name, (same, earlier) -> setting.value().isEmpty() ? null : setting);
            } else if (name.startsWith("request") && warnings.isResource(resourceOf(written))) {
                read.put(name, macros.expanded(written));
            } else if (HARMLESS.containsKey(name)
                    || REFUSED.containsKey(name)
                    || name.startsWith("request")
                    || name.startsWith("my.")) {
                warnings.attempt(() -> judge(name, macros.expanded(written), warnings));
            }
        }
        return read;
    }

    static boolean asksForSitesOwn(String name) {
        return name.startsWith("request") && !READ.contains(name);
    }

    static String resourceOf(Directive request) {
        return request.name().replaceFirst("(?i)^request_?", "");
    }

    private static void judge(String name, Directive setting, Warnings warnings) {
        String value = setting.value().toLowerCase(Locale.ROOT);
        boolean usuallyTrue =
                name.equals("transferinput") || name.equals("transferoutput") || name.equals("transfererror");
        if (value.isEmpty() || value.equals("never") || value.equals(usuallyTrue ? "true" : "false")) {
            return;
        } else if (HARMLESS.containsKey(name)) {
            warnings.ignored(setting, HARMLESS.get(name));
        } else if (REFUSED.containsKey(name)) {
            throw setting.unsupported(REFUSED.get(name));
        } else if (name.startsWith("request")) {
            Suggestions.closest(name, List.of("requestcpus", "requestmemory", "requestgpus"))
                    .ifPresent(meant -> {
                        throw new Fault(
                                setting.line(),
                                setting.label() + " is no command. Did you mean " + meant.replace("request", "request_")
                                        + "?");
                    });
            warnings.resource(setting, resourceOf(setting));
        } else {
            warnings.ignored(
                    setting.part("+" + setting.name().substring("MY.".length()), ""),
                    "a job has no attributes of its own");
        }
    }
}
