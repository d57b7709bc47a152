package dev.drover.protocol.classad;

import java.util.List;

/** A function of the language, which takes from {@code fewest} to {@code most} arguments. */
record Builtin(String name, int fewest, int most, Body body) {
    static final int ANY = Integer.MAX_VALUE;

    interface Body {
        Value apply(Arguments arguments);
    }

    /** The first argument that is undefined or error is the result, and the body sees neither. */
    static Builtin strict(String name, int fewest, int most, Body body) {
        return new Builtin(name, fewest, most, arguments -> {
            for (Value argument : arguments.values()) {
                if (argument instanceof Value.Absent) {
                    return argument;
                }
            }
            return body.apply(arguments);
        });
    }

    boolean takes(int count) {
        return count >= fewest && count <= most;
    }

    String arity() {
        String count = fewest == most ? "" + most : fewest + (most == fewest + 1 ? " or " : " to ") + most;
        return count + (most == 1 ? " argument" : " arguments");
    }

    /** Pays for the arguments' sizes, so a body need only pay for work that grows faster than they do. */
    Value call(List<Value> values, Scope scope) {
        for (Value value : values) {
            scope.budget().admit(value);
        }
        try {
            return scope.budget().admit(body.apply(new Arguments(values, scope)));
        } catch (Arguments.WrongType e) {
            return Value.ERROR;
        }
    }
}
