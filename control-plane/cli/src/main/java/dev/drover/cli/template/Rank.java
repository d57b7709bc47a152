package dev.drover.cli.template;

import dev.drover.cli.reading.Warnings;

/** Translates {@code SCHED_RANK}: arithmetic in reals, with 0 for what is missing, cut to an integer at the end. */
final class Rank {
    private final Attribute attribute;
    private final Warnings warnings;
    private final Words words;

    private Rank(Attribute attribute, Warnings warnings) {
        this.attribute = attribute;
        this.warnings = warnings;
        this.words = new Words(attribute);
    }

    static String translate(Attribute attribute, Warnings warnings) {
        Rank reader = new Rank(attribute, warnings);
        return reader.words.finish("int(" + reader.chain() + ")", "one of + - * /");
    }

    /** The operators bind as a ClassAd's do, so they are copied. */
    private String chain() {
        StringBuilder chain = new StringBuilder(factor());
        for (String operator = words.take("[-+*/]"); operator != null; operator = words.take("[-+*/]")) {
            chain.append(' ').append(operator).append(' ').append(factor());
        }
        return chain.toString();
    }

    private String factor() {
        if (words.skip("-")) {
            return "-" + words.nested(this::factor);
        } else if (words.skip("(")) {
            return words.bracketed(this::chain);
        }
        String number = words.number();
        if (number != null) {
            return number.contains(".") ? number : number + ".0";
        }
        String name = words.name();
        if (name == null) {
            throw words.expected("a number or an attribute's name");
        }
        String builtIn = HostAttributes.builtIn(name, attribute);
        if (builtIn != null && !name.matches("NAME|HOSTNAME|HYPERVISOR|ARCH")) {
            return "real(" + builtIn + ")";
        }
        String value = builtIn != null ? builtIn : HostAttributes.label(name, attribute, warnings);
        return "(isInteger(" + value + ") || isReal(" + value + ") ? real(" + value + ") : 0.0)";
    }
}
