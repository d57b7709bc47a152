package dev.drover.server.policy;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.host.PolicySpec;
import dev.drover.protocol.api.host.Presets;
import dev.drover.protocol.api.host.Setting;
import dev.drover.protocol.classad.Expression;
import dev.drover.protocol.classad.Value;
import java.time.Instant;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns a user's text into a policy, or refuses it: a mistake found here is one that evicts nobody's work. */
public final class PolicyReader {
    private static final int LONGEST_EXPRESSION = 8192;
    private static final Attributes.OfWork SOME_WORK = new Attributes.OfWork("user", false, false, Resources.NONE);
    private static final Attributes.OfSlot SOME_SLOT =
            new Attributes.OfSlot(1, "Claimed", "Busy", Instant.EPOCH, Instant.EPOCH, Instant.EPOCH);

    /** Nothing in it is zero, so that a trial does not fail on a division that a real host would not. */
    private static final Conditions SOME_HOST = new Conditions(
            "host",
            new Resources(new Cpus(8000), 1L << 34, 2),
            new Resources(Cpus.ONE, 1L << 30, 1),
            0.9,
            1L << 29,
            0.2,
            1.7,
            new OwnerActivity(0.4, 7, 11, 1000, 600, 3));

    private static final List<String> MINE = Stream.concat(
                    Attributes.my(SOME_SLOT, SOME_HOST, Instant.EPOCH).keySet().stream(), names().stream())
            .toList();
    private static final List<String> THEIRS =
            List.copyOf(Attributes.target(SOME_WORK).keySet());
    private static final Pattern STRING = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"");
    private static final Pattern SCOPED = Pattern.compile("(?i)\\b(MY|TARGET)\\s*+\\.\\s*+(\\w+)");

    private PolicyReader() {}

    public static String preset(PolicySpec spec) {
        return requireNonNullElse(spec.preset(), Presets.DEDICATED).toLowerCase(Locale.ROOT);
    }

    public static Policy read(PolicySpec spec) {
        Map<Setting, String> texts = Presets.named(preset(spec));
        Set<Setting> given = EnumSet.noneOf(Setting.class);
        requireNonNullElse(spec.expressions(), Map.<String, String>of()).forEach((name, text) -> {
            Setting setting = Setting.named(name)
                    .orElseThrow(() -> broken(
                            "'" + Checks.shortened(name) + "' is not a setting of a policy.",
                            "The settings are: " + String.join(", ", names()) + "."));
            if (!given.add(setting) || text == null) {
                throw broken(setting + " is given twice, or as null.", "Give it once, as text.");
            }
            texts.put(setting, text.strip());
        });
        SortedMap<String, Expression> expressions = new TreeMap<>();
        texts.forEach((setting, text) -> expressions.put(setting.toString(), parse(setting, text)));
        Policy policy = new Policy(expressions);
        texts.keySet().forEach(setting -> tryOut(policy, setting));
        checkFirstSlot(policy);
        return policy;
    }

    private static Expression parse(Setting setting, String text) {
        if (text.length() > LONGEST_EXPRESSION) {
            throw broken(
                    setting + " is " + text.length() + " characters long.",
                    "Keep it within " + LONGEST_EXPRESSION + ".");
        }
        Expression expression;
        try {
            expression = Expression.parse(text);
        } catch (RefusedException e) {
            throw broken(setting + ": " + e.refusal().cause(), e.refusal().remedy());
        }
        List<String> faults = expression.faults();
        if (!faults.isEmpty()) {
            throw broken(setting + ": " + faults.get(0), "Correct the call.");
        }
        // IS_OWNER is asked with no work in sight.
        List<String> theirs = setting == Setting.IS_OWNER ? List.of() : THEIRS;
        expression
                .attributeNames()
                .forEach(name -> checkReadable(
                        setting,
                        name,
                        name,
                        Stream.concat(MINE.stream(), theirs.stream()).toList()));
        SCOPED.matcher(STRING.matcher(text).replaceAll(""))
                .results()
                .forEach(scoped -> checkReadable(
                        setting,
                        scoped.group(),
                        scoped.group(2),
                        scoped.group(1).equalsIgnoreCase("MY") ? MINE : theirs));
        return expression;
    }

    private static void checkReadable(Setting setting, String written, String name, List<String> readable) {
        if (readable.stream().noneMatch(name::equalsIgnoreCase)) {
            throw broken(
                    setting + " reads '" + Checks.shortened(written) + "', which would always be undefined there.",
                    readable.isEmpty() ? "Leave it out." : "It can read: " + String.join(", ", readable) + ".");
        }
    }

    /** HTCondor sites keep a core for the owner this way. Here it would close the host, whose slots fill from the first. */
    private static void checkFirstSlot(Policy policy) {
        IntPredicate isOwners = number -> new PolicyEvaluation(
                        policy,
                        new Attributes.OfSlot(number, "Unclaimed", "Idle", Instant.EPOCH, Instant.EPOCH, null),
                        SOME_HOST,
                        null,
                        Instant.EPOCH)
                .ask(Setting.IS_OWNER)
                .holds();
        if (isOwners.test(1) && !isOwners.test(Integer.MAX_VALUE)) {
            throw broken(
                    "START or IS_OWNER keeps slot 1 for the owner, and work takes the lowest free slot, so the host would take none.",
                    "To keep a CPU free, write START = Cpus - RequestCpus >= 1.");
        }
    }

    private static void tryOut(Policy policy, Setting setting) {
        Attributes.OfWork work = new Attributes.OfWork("user", false, false, SOME_HOST.share());
        PolicyEvaluation.Finding trial =
                new PolicyEvaluation(policy, SOME_SLOT, SOME_HOST, work, Instant.EPOCH.plusSeconds(3600)).ask(setting);
        if (!(trial.value() instanceof Value.Numeric) && !trial.value().equals(Value.UNDEFINED)) {
            throw broken(
                    "On a typical slot, " + trial.words() + ".",
                    "It must give true, false or a number: look for a string used as a number or a condition, or settings that read each other.");
        }
    }

    private static List<String> names() {
        return Arrays.stream(Setting.values()).map(Setting::toString).toList();
    }

    private static RefusedException broken(String cause, String remedy) {
        return Refusal.invalid(cause, remedy + " The policy in force is unchanged.")
                .exception();
    }
}
