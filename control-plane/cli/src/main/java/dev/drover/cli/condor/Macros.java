package dev.drover.cli.condor;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.protocol.api.job.JobSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A submit file's keys, and the expansion of the references to them. All of it draws on one budget, so no file can take long. */
final class Macros {
    private static final int DEEPEST = 64;
    private static final int LONGEST = 128 << 10;
    private static final long COST_OF_A_REFERENCE = 32;
    private static final Pattern REFERENCE = Pattern.compile("\\$(\\$|[A-Za-z_]{0,20})\\(");

    private final Map<String, Directive> defined = new LinkedHashMap<>();
    private final Map<String, Directive> unused = new LinkedHashMap<>();
    private final MacroFunctions functions;
    private Map<String, String> ofThisJob = Map.of();
    private long budget = 100_000_000;

    Macros(Environment environment) {
        functions = new MacroFunctions(this, environment);
    }

    /** Case does not count, nor do underscores in a command: request_cpus is RequestCpus. */
    static String command(String key) {
        return key.toLowerCase(Locale.ROOT).replace("_", "");
    }

    /** A reference to the key itself stands for what it was before. */
    void define(Directive setting) {
        String key = setting.name().toLowerCase(Locale.ROOT);
        Directive before = defined.remove(key);
        Matcher self = Pattern.compile("(?i)\\$\\(" + Pattern.quote(key) + "(?::([^()]{0,1000}))?\\)")
                .matcher(setting.value());
        StringBuilder value = new StringBuilder();
        while (self.find()) {
            self.appendReplacement(
                    value,
                    Matcher.quoteReplacement(before != null ? before.value() : requireNonNullElse(self.group(1), "")));
            spend(0, value, setting);
        }
        spend(self.appendTail(value).length() * 4L, value, setting);
        defined.put(key, setting.part(setting.name(), value.toString()));
        unused.put(key, setting);
    }

    /** The variables of one job, by their names in lower case. They beat the file's keys. */
    void turnTo(Map<String, String> variables) {
        ofThisJob = variables;
    }

    /** In the order of their last definitions, with this job's variables last. */
    List<Directive> settings(int queueLine) {
        List<Directive> all = new ArrayList<>(defined.values());
        all.removeIf(setting -> ofThisJob.containsKey(setting.name().toLowerCase(Locale.ROOT)));
        ofThisJob.forEach((name, value) -> all.add(new Directive(name, value, queueLine)));
        spend(all.size(), "", new Directive("queue", "", queueLine));
        return all;
    }

    /** Of a setting that counts as a command. */
    Directive expanded(Directive setting) {
        unused.remove(setting.name().toLowerCase(Locale.ROOT));
        return setting.part(setting.name(), expand(setting.value(), setting, 0).strip());
    }

    Collection<Directive> unused() {
        return unused.values();
    }

    /** Unexpanded. */
    @Nullable
    String value(String name) {
        String key = name.strip().toLowerCase(Locale.ROOT);
        unused.remove(key);
        Directive setting = defined.get(key);
        return ofThisJob.containsKey(key) ? ofThisJob.get(key) : setting == null ? null : setting.value();
    }

    String expand(String text, Directive within, int depth) {
        if (depth > DEEPEST) {
            throw new Fault(
                    within.line(),
                    "The macros in " + within.label() + " form a loop, or nest over " + DEEPEST
                            + " deep. Define one of them plainly.");
        }
        spend(text.length(), text, within);
        if (text.indexOf('$') < 0) {
            return text;
        }
        StringBuilder result = new StringBuilder();
        Matcher reference = REFERENCE.matcher(text);
        int at = 0;
        for (int close; reference.find(at) && (close = closing(text, reference.end())) >= 0; at = close + 1) {
            result.append(text, at, reference.start());
            String inside = text.substring(reference.end(), close);
            String value = reference.group(1).isEmpty()
                    ? lookUp(inside, within, depth + 1)
                    : functions.call(reference.group(1), expand(inside, within, depth + 1), within, depth + 1);
            spend(COST_OF_A_REFERENCE + value.length(), result.append(value), within);
        }
        return result.append(text, at, text.length()).toString();
    }

    /** Of a name, with any default after a colon. */
    String lookUp(String inside, Directive within, int depth) {
        int colon = inside.indexOf(':');
        String name = expand(colon < 0 ? inside : inside.substring(0, colon), within, depth)
                .strip();
        String value = value(name);
        if (name.equalsIgnoreCase("DOLLAR")) {
            return "$";
        } else if (value == null && (name.equalsIgnoreCase("Cluster") || name.equalsIgnoreCase("ClusterId"))) {
            return JobSpec.CLUSTER;
        } else if (!name.isEmpty()
                && !name.chars().allMatch(c -> Character.isLetterOrDigit(c) || c == '_' || c == '.')) {
            // A shell's own, such as $(ls -l).
            return "$(" + inside + ")";
        }
        return expand(
                (value == null || value.isEmpty()) && colon >= 0
                        ? inside.substring(colon + 1)
                        : requireNonNullElse(value, ""),
                within,
                depth);
    }

    private static int closing(String text, int from) {
        for (int at = from, open = 1; at < text.length(); at++) {
            open += text.charAt(at) == '(' ? 1 : text.charAt(at) == ')' ? -1 : 0;
            if (open == 0) {
                return at;
            }
        }
        return -1;
    }

    void spend(long cost, CharSequence made, Directive within) {
        if (made.length() > LONGEST) {
            throw new Fault(
                    within.line(),
                    "The macros make " + within.label() + " longer than " + LONGEST
                            + " characters. Keep so much in a file.");
        } else if ((budget -= cost) < 0) {
            throw new Fault(
                    within.line(), "The macros take too much work to expand. Simplify them, or split the file.");
        }
    }
}
