package dev.drover.cli.policy;

import dev.drover.protocol.Suggestions;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.host.Setting;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Picks a policy's settings out of definitions, and accounts for every other one. */
public final class Configuration {
    private static final List<String> SETTINGS =
            Arrays.stream(Setting.values()).map(Setting::toString).toList();
    /** Every site's file names these two programs, and neither is a slip for START. */
    private static final Set<String> DAEMONS = Set.of("startd", "starter");

    private static final Pattern SCOPE = Pattern.compile("^(.*\\.|slot(_type_)?\\d+_)");
    private static final int LONGEST_SLIP = 64;

    private final List<Definition> given;
    private final List<Definition> all = new ArrayList<>(Predefined.MACROS);

    private Configuration(List<Definition> given, String preset) {
        this.given = given;
        all.addAll(Predefined.settings(preset));
        all.addAll(given);
    }

    /**
     * The expanded text of each setting that is defined, by its usual spelling.
     *
     * @param arguments these follow the file's definitions, and one that has no effect is refused
     */
    public static Map<String, String> expressions(
            String preset, List<Definition> file, List<Definition> arguments, Consumer<String> warn) {
        List<Definition> given = new ArrayList<>(file);
        given.addAll(arguments);
        Configuration configuration = new Configuration(given, preset);
        Macros macros = new Macros(configuration.all, configuration::whyUndefined);
        Map<String, String> expressions = configuration.expand(macros);
        for (Definition definition : arguments) {
            if (!macros.wasUsed(definition.name())) {
                refuseNearMiss(definition);
                throw definition.refusal("no setting has this name or uses it as a macro. Choose from "
                        + String.join(", ", SETTINGS) + ".");
            }
        }
        List<Definition> unused =
                file.stream().filter(line -> !macros.wasUsed(line.name())).toList();
        unused.forEach(Configuration::refuseNearMiss);
        unused.forEach(line -> warn.accept(line.place() + ": " + Checks.shortened(line.name())
                + " is ignored, since it is not a policy setting and none uses it."));
        return expressions;
    }

    private Map<String, String> expand(Macros macros) {
        Map<String, Definition> last = new HashMap<>();
        given.forEach(definition -> last.put(Definition.key(definition.name()), definition));
        Map<String, String> expressions = new LinkedHashMap<>();
        for (String setting : SETTINGS) {
            Definition definition = last.get(Definition.key(setting));
            if (definition != null) {
                String text = macros.expand(setting).strip();
                if (text.isEmpty()) {
                    throw definition.refusal(setting + " is empty. Give it an expression, or leave it out.");
                }
                expressions.put(setting, text);
            }
        }
        return expressions;
    }

    /** HTCondor would put nothing there, which can leave an expression that parses and means something else. */
    private String whyUndefined(String name) {
        String macro = "$(" + Checks.shortened(name);
        List<String> others = all.stream()
                .map(Definition::name)
                .filter(other -> !other.equalsIgnoreCase(name))
                .toList();
        return macro + ") is not defined. "
                + closest(name, others)
                        .map(near -> "Did you mean $(" + near + ")?")
                        .orElse("Define it, or give it a default, as in " + macro + ":true).");
    }

    private static void refuseNearMiss(Definition definition) {
        String key = Definition.key(definition.name());
        Optional<String> meant = DAEMONS.contains(key)
                ? Optional.empty()
                : closest(SCOPE.matcher(key).replaceFirst(""), SETTINGS);
        if (meant.isPresent()) {
            throw definition.refusal(Checks.shortened(definition.name())
                    + " is not a policy setting, and none uses it. Did you mean " + meant.get() + "?");
        }
    }

    /** Takes no notice of case or underscores. */
    private static Optional<String> closest(String typed, List<String> names) {
        Map<String, String> byLetters = new LinkedHashMap<>();
        names.forEach(name -> byLetters.put(letters(name), name));
        return typed.length() > LONGEST_SLIP
                ? Optional.empty()
                : Suggestions.closest(letters(typed), byLetters.keySet()).map(byLetters::get);
    }

    private static String letters(String name) {
        return Definition.key(name).replace("_", "");
    }
}
