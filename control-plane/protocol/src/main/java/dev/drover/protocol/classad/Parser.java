package dev.drover.protocol.classad;

import dev.drover.protocol.classad.Token.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** Reads an expression by precedence climbing. Runs of operators become flat nodes, so only nesting uses stack. */
final class Parser {
    /** The one integer whose digits fit 64 bits only together with its sign. */
    private static final String LEAST_INTEGER = "9223372036854775808";

    private final String text;
    private final Lexer lexer;
    private final SortedSet<String> names = new TreeSet<>();
    private final List<Node.Call> calls = new ArrayList<>();
    private final boolean evaluating;
    private int nestingLeft;
    private Token token;

    /** A tree, with the attribute names and the calls that are in it. */
    record Parsed(Node root, Set<String> names, List<Node.Call> calls) {}

    private Parser(String text, int nesting) {
        this.text = text;
        this.evaluating = nesting < Limits.NESTING;
        this.nestingLeft = nesting;
        this.lexer = new Lexer(text);
        this.token = lexer.next();
    }

    /**
     * Throws {@link SyntaxError.Found} for what is no expression. An evaluation has less than the full {@code nesting}
     * to give, and to run out of that is to exceed its budget.
     */
    static Parsed parse(String text, int nesting) {
        if (text.length() > Limits.LENGTH) {
            throw new SyntaxError.Found(
                    text,
                    Limits.LENGTH,
                    "expected at most " + Limits.LENGTH + " characters",
                    "Shorten the expression.");
        }
        Parser parser = new Parser(text, nesting);
        Node root = parser.expression();
        if (parser.token.kind() != Kind.END) {
            throw parser.expected("an operator or the end");
        }
        return new Parsed(root, Collections.unmodifiableSortedSet(parser.names), List.copyOf(parser.calls));
    }

    private Node expression() {
        List<Node.Branch> branches = new ArrayList<>();
        Node last = binary(Operator.OR.precedence());
        while (accept("?")) {
            descend();
            Node then = expression();
            nestingLeft++;
            expect(":", "':'");
            branches.add(new Node.Branch(last, then));
            last = binary(Operator.OR.precedence());
        }
        return branches.isEmpty() ? last : new Node.Choice(branches, last);
    }

    private Node binary(int loosest) {
        descend();
        Node first = unary();
        List<Node.Link> links = new ArrayList<>();
        for (Operator next = Operator.infix(token);
                next != null && next.precedence() >= loosest;
                next = Operator.infix(token)) {
            advance();
            links.add(new Node.Link(next, binary(next.precedence() + 1)));
        }
        nestingLeft++;
        return chain(first, links);
    }

    private Node unary() {
        if (!atPrefix()) {
            return fallbacks(selections(primary()));
        }
        char sign = advance().text().charAt(0);
        if (sign == '-' && token.kind() == Kind.INTEGER && token.text().equals(LEAST_INTEGER)) {
            return fallbacks(selections(literal(Value.of(Long.MIN_VALUE))));
        }
        descend();
        Node operand = unary();
        nestingLeft++;
        return new Node.Prefix(sign, operand);
    }

    /** As in HTCondor, {@code ?:} binds tighter than a prefix. */
    private Node fallbacks(Node first) {
        List<Node.Link> links = new ArrayList<>();
        while (accept("?:")) {
            descend();
            links.add(new Node.Link(Operator.FALLBACK, atPrefix() ? unary() : selections(primary())));
            nestingLeft++;
        }
        return chain(first, links);
    }

    private boolean atPrefix() {
        return token.is("-") || token.is("+") || token.is("!") || token.is("~");
    }

    private Node selections(Node first) {
        List<Node.Link> links = new ArrayList<>();
        while (true) {
            if (accept(".")) {
                links.add(new Node.Link(Operator.SELECT, new Node.Literal(Value.of(name()))));
            } else if (accept("[")) {
                links.add(new Node.Link(Operator.SELECT, expression()));
                expect("]", "an operator or ']'");
            } else {
                return chain(first, links);
            }
        }
    }

    private Node primary() {
        if (token.kind() == Kind.NAME) {
            String name = name();
            return accept("(") ? call(name, items(")")) : attribute(name);
        } else if (accept("(")) {
            Node inner = expression();
            expect(")", "an operator or ')'");
            return inner;
        } else if (accept("{")) {
            return new Node.ListOf(items("}"));
        } else if (accept("[")) {
            return fields();
        }
        return token.kind() == Kind.STRING ? strings() : literal(constant());
    }

    private Value constant() {
        if (token.kind() == Kind.INTEGER || token.kind() == Kind.REAL) {
            Value number = Conversions.number(token.text());
            if (!(token.kind() == Kind.INTEGER ? number instanceof Value.Int : number instanceof Value.Real)) {
                throw new SyntaxError.Found(
                        text, token.start(), "expected a number that fits 64 bits", "Use a smaller one.");
            }
            return number;
        } else if (token.is("true") || token.is("false")) {
            return Value.of(token.is("true"));
        } else if (token.is("undefined") || token.is("error")) {
            return token.is("error") ? Value.ERROR : Value.UNDEFINED;
        }
        throw expected("a value");
    }

    private Node literal(Value value) {
        advance();
        return new Node.Literal(value);
    }

    /** Strings that stand side by side are one. */
    private Node strings() {
        StringBuilder joined = new StringBuilder();
        while (token.kind() == Kind.STRING) {
            joined.append(advance().text());
        }
        return new Node.Literal(Value.of(joined.toString()));
    }

    private Node attribute(String first) {
        Node.Side side = switch (Ascii.lower(first)) {
            case "my" -> Node.Side.MY;
            case "target" -> Node.Side.TARGET;
            default -> Node.Side.EITHER;
        };
        if (side != Node.Side.EITHER && token.is("[")) {
            throw expected("'.' and an attribute's name");
        }
        boolean prefixed = side != Node.Side.EITHER && accept(".");
        String name = prefixed ? name() : first;
        String key = Ascii.lower(name);
        names.add(key);
        return new Node.Attribute(prefixed ? side : Node.Side.EITHER, name, key);
    }

    private Node call(String name, List<Node> arguments) {
        if (Ascii.compareIgnoringCase(name, Builtins.IF_THEN_ELSE) == 0 && arguments.size() == 3) {
            return new Node.Choice(List.of(new Node.Branch(arguments.get(0), arguments.get(1))), arguments.get(2));
        }
        Node.Call call = new Node.Call(name, Builtins.find(name), arguments);
        calls.add(call);
        return call;
    }

    private List<Node> items(String closer) {
        List<Node> items = new ArrayList<>();
        if (!token.is(closer)) {
            do {
                items.add(expression());
            } while (accept(","));
        }
        expect(closer, "',' or '" + closer + "'");
        return items;
    }

    private Node fields() {
        Map<String, String> spellings = new LinkedHashMap<>();
        Map<String, Node> definitions = new HashMap<>();
        while (!accept("]")) {
            String name = name();
            expect("=", "'='");
            spellings.put(Ascii.lower(name), name);
            definitions.put(Ascii.lower(name), expression());
            if (!token.is("]")) {
                expect(";", "';' or ']'");
            }
        }
        return new Node.RecordOf(spellings, definitions);
    }

    private static Node chain(Node first, List<Node.Link> links) {
        return links.isEmpty() ? first : new Node.Chain(first, links);
    }

    private String name() {
        if (token.kind() != Kind.NAME) {
            throw expected("an attribute's name");
        }
        return advance().text();
    }

    private void descend() {
        if (nestingLeft-- <= 0) {
            if (evaluating) {
                throw new Budget.Exceeded();
            }
            throw new SyntaxError.Found(
                    text,
                    token.start(),
                    "expected at most " + Limits.NESTING + " levels of nesting",
                    "Flatten the expression.");
        }
    }

    private Token advance() {
        Token passed = token;
        token = lexer.next();
        return passed;
    }

    private boolean accept(String symbol) {
        boolean there = token.is(symbol);
        if (there) {
            advance();
        }
        return there;
    }

    private void expect(String symbol, String wanted) {
        if (!accept(symbol)) {
            throw expected(wanted);
        }
    }

    private SyntaxError.Found expected(String wanted) {
        return new SyntaxError.Found(
                text, token.start(), "expected " + wanted + " but found " + token.description(), token.remedy());
    }
}
