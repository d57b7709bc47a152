package dev.drover.cli.torque;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.api.job.BatchSystem;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One object as Torque's keys and values, in its full layouts. A dot in a key nests it in XML. */
final class Attributes {
    private static final DateTimeFormatter CTIME = DateTimeFormatter.ofPattern("EEE MMM ppd HH:mm:ss yyyy", Locale.US);
    private static final int FIRST_LINE = 78;
    private static final int LATER_LINES = 70;

    private final Map<String, Object> values = new LinkedHashMap<>();

    Attributes put(String key, @Nullable Object value) {
        if (value != null) {
            values.put(key, value);
        }
        return this;
    }

    static Attributes of(TorqueJob shown) {
        Document job = shown.job();
        Document spec = shown.spec();
        Document origin = spec.object("origin");
        String from = requireNonNullElse(origin.find("host"), BatchSystem.TORQUE_SERVER);
        String used = job.object("usage").has("maxMemoryBytes")
                ? job.object("usage").number("maxMemoryBytes") / 1024 + "kb"
                : null;
        Instant submitted = job.time("submittedAt");
        Instant started = job.time("startedAt");
        Instant finished = job.time("finishedAt");
        return new Attributes()
                .put("Job_Name", shown.name())
                .put("Job_Owner", job.text("owner") + "@" + from)
                .put("resources_used.cput", shown.cpuTime())
                .put("resources_used.mem", used)
                .put("resources_used.vmem", used)
                .put("resources_used.walltime", shown.elapsed())
                .put("job_state", shown.state())
                .put("queue", shown.queue())
                .put("server", BatchSystem.TORQUE_SERVER)
                .put("Account_Name", spec.has("account") ? spec.find("account") : origin.find("account"))
                .put("ctime", submitted)
                .put(
                        "depend",
                        spec.has("dependencies")
                                ? spec.list("dependencies", Document.class).stream()
                                        .map(on -> on.text("type") + ":" + BatchSystem.torqueId(on.text("job")))
                                        .collect(Collectors.joining(","))
                                : null)
                .put("Error_Path", path(shown, from, "stderr", 'e'))
                .put("exec_host", shown.hosts())
                .put("Execution_Time", spec.time("notBefore"))
                .put(
                        "Hold_Types",
                        job.text("state").equals("held") ? "u" : shown.state().equals("H") ? "s" : "n")
                .put(
                        "Join_Path",
                        !origin.has("join") ? "n" : origin.text("join").equals("stdout") ? "oe" : "eo")
                .put("mtime", finished != null ? finished : started != null ? started : submitted)
                .put("Output_Path", path(shown, from, "stdout", 'o'))
                .put("Priority", spec.number("priority"))
                .put("qtime", submitted)
                .put("Rerunable", spec.is("rerunnable") ? "True" : "False")
                .put("Resource_List.mem", shown.memory())
                .put("Resource_List.nodect", shown.nodes())
                .put(
                        "Resource_List.nodes",
                        shown.nodes() + ":ppn=" + shown.cpusOnEach()
                                + (spec.number("gpus") > 0 ? ":gpus=" + spec.number("gpus") : ""))
                .put("Resource_List.walltime", shown.walltime())
                .put("Variable_List", variables(shown))
                .put("comment", comment(job))
                .put("exit_status", shown.exitStatus())
                .put("job_array_request", spec.object("array").find("indices"))
                .put("start_time", started)
                .put("start_count", job.number("attempt") == 0 ? null : job.number("attempt"))
                .put("comp_time", finished);
    }

    /** Another user's job comes without its program, and without its paths. */
    private static boolean isHidden(Document spec) {
        return !spec.has("script") && !spec.has("command");
    }

    private static @Nullable String path(TorqueJob shown, String from, String stream, char letter) {
        Document spec = shown.spec();
        boolean torque = spec.object("origin").text("system").equals("torque");
        String written = spec.has(stream) ? spec.text(stream) : torque && !isHidden(spec) ? "" : null;
        if (written == null) {
            return null;
        }
        String path = written.startsWith("/")
                ? written
                : (torque ? spec.object("origin").text("dir") : spec.text("workDir")) + "/" + written;
        String[] id = shown.job().text("id").split("\\.", -1);
        String member = torque && id.length == 2 ? "-" + id[1] : "";
        return from + ":" + path + (path.endsWith("/") ? spec.text("name") + "." + letter + id[0] : "") + member;
    }

    private static @Nullable String variables(TorqueJob shown) {
        Document origin = shown.spec().object("origin");
        Document all = Document.empty()
                .with("PBS_O_QUEUE", shown.queue())
                .with("PBS_O_HOST", origin.find("host"))
                .with(
                        "PBS_O_WORKDIR",
                        origin.has("dir") ? origin.find("dir") : shown.spec().find("workDir"))
                .with(origin.object("env").without("PBS_O_QUEUE", "PBS_O_HOST", "PBS_O_WORKDIR"))
                .with(shown.spec().object("env"));
        return isHidden(shown.spec())
                ? null
                : all.fields().entrySet().stream()
                        .map(variable -> variable.getKey() + "="
                                + variable.getValue().toString().replace(",", "\\,"))
                        .collect(Collectors.joining(","));
    }

    private static @Nullable String comment(Document job) {
        List<String> said = new ArrayList<>(job.has("reason") ? List.of(job.text("reason")) : List.of());
        if (job.has("staleReason") && !job.text("reason").contains(job.text("staleReason"))) {
            said.add(job.text("staleReason"));
        }
        said.addAll(job.object("spec").object("origin").list("warnings", String.class));
        return said.isEmpty() ? null : String.join("; ", said);
    }

    String text(String heading, String indent, boolean folded) {
        StringBuilder text = new StringBuilder(heading).append('\n');
        values.forEach((key, value) -> {
            String line = indent + key + " = "
                    + (value instanceof Instant time
                            ? CTIME.format(time.atZone(ZoneId.systemDefault()))
                            : Text.harmless(value.toString()));
            int at = 0;
            for (int room = FIRST_LINE; folded && line.length() - at > room; room = LATER_LINES) {
                int end = at + room - (Character.isLowSurrogate(line.charAt(at + room)) ? 1 : 0);
                text.append(line, at, end).append("\n\t");
                at = end;
            }
            text.append(line, at, line.length()).append('\n');
        });
        return text.append('\n').toString();
    }

    String xml(String element, String nameKey, String name) {
        StringBuilder xml = new StringBuilder("<" + element + ">").append(element(nameKey, name));
        String open = "";
        for (Map.Entry<String, Object> entry : values.entrySet()) {
            int dot = entry.getKey().indexOf('.');
            String group = entry.getKey().substring(0, Math.max(0, dot));
            if (!group.equals(open)) {
                xml.append(open.isEmpty() ? "" : "</" + open + ">").append(group.isEmpty() ? "" : "<" + group + ">");
                open = group;
            }
            xml.append(element(
                    entry.getKey().substring(dot + 1),
                    entry.getValue() instanceof Instant time ? time.getEpochSecond() : entry.getValue()));
        }
        return xml.append(open.isEmpty() ? "" : "</" + open + ">")
                .append("</")
                .append(element)
                .append('>')
                .toString();
    }

    private static String element(String name, Object value) {
        String text = Text.harmless(value.toString())
                .replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace('\ufffe', '?')
                .replace('\uffff', '?');
        return "<" + name + ">" + text + "</" + name + ">";
    }

    static String document(Stream<String> elements) {
        return elements.collect(Collectors.joining("", "<?xml version=\"1.0\"?>\n<Data>", "</Data>\n"));
    }
}
