package dev.drover.protocol.classad;

import dev.drover.protocol.classad.Token.Kind;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The operators with two operands. */
enum Operator {
    OR(1, "||"),
    AND(2, "&&"),
    BIT_OR(3, "|"),
    BIT_XOR(4, "^"),
    BIT_AND(5, "&"),
    EQUAL(6, "=="),
    NOT_EQUAL(6, "!="),
    IS(6, "=?="),
    IS_NOT(6, "=!="),
    LESS(7, "<"),
    AT_MOST(7, "<="),
    GREATER(7, ">"),
    AT_LEAST(7, ">="),
    SHIFT_LEFT(8, "<<"),
    SHIFT_RIGHT(8, ">>"),
    SHIFT_RIGHT_UNSIGNED(8, ">>>"),
    PLUS(9, "+"),
    MINUS(9, "-"),
    TIMES(10, "*"),
    DIVIDE(10, "/"),
    REMAINDER(10, "%"),
    FALLBACK(11, "?:"),
    SELECT(12, "[");

    private static final Map<String, Operator> INFIX = new HashMap<>(Map.of("is", IS, "isnt", IS_NOT));

    static {
        EnumSet.range(OR, REMAINDER).forEach(operator -> INFIX.put(operator.symbol, operator));
    }

    private final int precedence;
    private final String symbol;

    Operator(int precedence, String symbol) {
        this.precedence = precedence;
        this.symbol = symbol;
    }

    /** The operator that a token spells, among those that bind looser than a prefix does. */
    static @Nullable Operator infix(Token token) {
        return token.kind() == Kind.SYMBOL ? INFIX.get(token.text()) : null;
    }

    /** Higher binds tighter. */
    int precedence() {
        return precedence;
    }

    /** The result, if the left operand settles it and the right one must not be evaluated. */
    @Nullable
    Value decidedBy(Value left) {
        if (this == AND || this == OR) {
            Value condition = Operations.condition(left);
            return condition.equals(Value.ERROR) || condition.equals(Value.of(this == OR)) ? condition : null;
        }
        return this == FALLBACK && !left.equals(Value.UNDEFINED) ? left : null;
    }

    /** The result, given that the left operand did not settle it. */
    Value apply(Value left, Value right) {
        return switch (this) {
            case OR, AND -> {
                Value decided = decidedBy(right);
                yield decided != null ? decided : Operations.condition(left.equals(Value.UNDEFINED) ? left : right);
            }
            case BIT_OR -> Operations.bits(left, right, (a, b) -> a | b);
            case BIT_XOR -> Operations.bits(left, right, (a, b) -> a ^ b);
            case BIT_AND -> Operations.bits(left, right, (a, b) -> a & b);
            case SHIFT_LEFT -> Operations.bits(left, right, (a, b) -> a << b);
            case SHIFT_RIGHT -> Operations.bits(left, right, (a, b) -> a >> b);
            case SHIFT_RIGHT_UNSIGNED -> Operations.bits(left, right, (a, b) -> a >>> b);
            case EQUAL -> Operations.compare(left, right, order -> order == 0);
            case NOT_EQUAL -> Operations.compare(left, right, order -> order != 0);
            case LESS -> Operations.compare(left, right, order -> order < 0);
            case AT_MOST -> Operations.compare(left, right, order -> order <= 0);
            case GREATER -> Operations.compare(left, right, order -> order > 0);
            case AT_LEAST -> Operations.compare(left, right, order -> order >= 0);
            case IS -> Value.of(Operations.identical(left, right));
            case IS_NOT -> Value.of(!Operations.identical(left, right));
            case PLUS -> Operations.arithmetic(left, right, Long::sum, Double::sum);
            case MINUS -> Operations.arithmetic(left, right, (a, b) -> a - b, (a, b) -> a - b);
            case TIMES -> Operations.arithmetic(left, right, (a, b) -> a * b, (a, b) -> a * b);
            case DIVIDE -> Operations.arithmetic(left, right, (a, b) -> a / b, (a, b) -> a / b);
            case REMAINDER -> Operations.arithmetic(left, right, (a, b) -> a % b, (a, b) -> Double.NaN);
            case FALLBACK -> right;
            case SELECT -> Operations.select(left, right);
        };
    }
}
