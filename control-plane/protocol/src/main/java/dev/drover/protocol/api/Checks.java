package dev.drover.protocol.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Resources;
import dev.drover.protocol.classad.Expression;
import dev.drover.protocol.classad.SyntaxError;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The checks that requests share. Each throws a refusal that names the field. */
public final class Checks {
    public static final long MOST_BYTES = 1L << 50;

    public static final int LONGEST_EXPRESSION = 4096;
    private static final int LONGEST_NAME = 256;
    private static final Pattern LABEL = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");

    private static final Pattern DISPLAY_NAME = Pattern.compile("[^\\p{C}\\p{Zl}\\p{Zp}&|:;/\\\\\"'#{}$<>]{1,128}");

    private Checks() {}

    /** The name of a host or a network, which stands in paths and URLs. */
    public static String label(String field, String value) {
        require(
                LABEL.matcher(value).matches(),
                field + " '" + shortened(value) + "' is not allowed.",
                "Use up to 128 letters, digits, dots, dashes and underscores, starting with a letter or digit.");
        return value;
    }

    /** The name of an image, a network, a volume or a template. It may be any that OpenNebula allows. */
    public static String displayName(String field, String value) {
        require(
                DISPLAY_NAME.matcher(value).matches() && value.equals(value.strip()) && !value.matches("\\.\\.?|-.*"),
                field + " '" + shortened(value) + "' is not allowed.",
                "Use up to 128 characters, with none of & | : ; / \\ \" ' # { } $ < >, no blank at either end and no dash at the start.");
        return value;
    }

    /** Keeps a refusal that quotes the user's text short. */
    public static String shortened(String text) {
        return text.codePointCount(0, text.length()) <= 60
                ? text
                : text.substring(0, text.offsetByCodePoints(0, 60)) + "...";
    }

    public static void require(boolean holds, String cause, String remedy) {
        if (!holds) {
            throw Refusal.invalid(cause, remedy).exception();
        }
    }

    public static void range(String field, @Nullable Number value, long least, long most) {
        require(
                value == null || (value.longValue() >= least && value.longValue() <= most),
                field + " is " + value + ", which is out of range.",
                "Give a value from " + least + " to " + most + ".");
    }

    public static void oneOf(String field, @Nullable String value, String... allowed) {
        require(
                value == null || List.of(allowed).contains(value),
                field + " cannot be '" + shortened(String.valueOf(value)) + "'.",
                "Give one of: " + String.join(", ", allowed) + ".");
    }

    public static void expression(String field, @Nullable String text, int longest) {
        if (text == null) {
            return;
        }
        require(text.length() <= longest, field + " is too long.", "Keep it within " + longest + " characters.");
        text(field, text);
        Expression.syntaxError(text)
                .map(SyntaxError::refusal)
                .ifPresent(refusal -> require(false, field + ": " + refusal.cause(), refusal.remedy()));
        Expression.parse(text)
                .faults()
                .forEach(fault -> require(
                        false,
                        field + " can only give error: " + fault,
                        "Correct it; drover expr eval tries one out."));
    }

    /** A host's resource or a pool. Slurm's licences can be named as {@code nastran@slurmdb}. */
    public static String resourceName(String field, String name) {
        require(
                name.matches("(gpu:)?[A-Za-z0-9][\\w.@+-]{0,63}")
                        && !List.of("cpus", "memory", "gpus").contains(name),
                field + " cannot be named '" + shortened(name) + "'.",
                "Use up to 64 letters, digits, dots, dashes and underscores. CPUs, memory and GPUs have fields of their own.");
        return name;
    }

    public static void counts(String field, @Nullable Map<String, Long> counts) {
        if (counts != null) {
            range("The number of " + field, counts.size(), 0, 32);
            counts.forEach((name, count) -> range(
                    field + "." + resourceName("One of " + field, name),
                    requireNonNullElse(count, 0L),
                    1,
                    name.startsWith(Resources.GPU_TYPE) ? 1024 : MOST_BYTES));
        }
    }

    /** An account's name or a reservation's. */
    public static void optionalLabel(String field, @Nullable String value) {
        if (value != null) {
            label(field, value);
        }
    }

    public static void cpus(@Nullable Cpus cpus) {
        require(
                cpus == null || cpus.millis() > 0,
                "cpus is " + cpus + ", which is not positive.",
                "Ask for at least 0.001.");
    }

    /** Text that a process can be given: no NUL, and no half of a surrogate pair. */
    public static void text(String field, @Nullable String value) {
        require(
                value == null || (value.indexOf(0) < 0 && UTF_8.newEncoder().canEncode(value)),
                field + " holds a NUL or broken Unicode.",
                "Give plain text.");
    }

    public static void base64(String field, @Nullable String value) {
        require(
                value != null && value.length() % 4 == 0 && value.matches("[A-Za-z0-9+/]*+={0,2}"),
                field + " is missing, or is not base64.",
                "Encode the bytes, with padding.");
    }

    public static void texts(String field, @Nullable Collection<String> values) {
        if (values != null) {
            for (String value : values) {
                require(value != null, field + " holds a null.", "Give only strings.");
                text(field, value);
            }
        }
    }

    public static void name(@Nullable String name) {
        text("name", name);
        require(
                !".".equals(name) && !"..".equals(name),
                "name is '" + name + "', which cannot stand in a URL.",
                "Choose another.");
        require(
                name == null
                        || (!name.isBlank()
                                && name.length() <= LONGEST_NAME
                                && name.chars().noneMatch(Character::isISOControl)),
                "name is blank, too long or holds a control character.",
                "Use one line of at most " + LONGEST_NAME + " characters.");
    }

    public static void variables(String field, @Nullable Map<String, String> variables) {
        if (variables == null) {
            return;
        }
        texts(field, variables.keySet());
        texts(field, variables.values());
        for (String variable : variables.keySet()) {
            require(
                    !variable.isEmpty() && !variable.contains("="),
                    field + " has a variable named '" + shortened(variable) + "'.",
                    "Use a name that is not empty and has no '='.");
        }
        require(
                !variables.containsKey("DROVER_TOKEN"),
                field + " holds DROVER_TOKEN, which would be stored with the job.",
                "Leave it out.");
    }
}
