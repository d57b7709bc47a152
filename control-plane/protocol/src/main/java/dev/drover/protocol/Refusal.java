package dev.drover.protocol;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** A "no" with its reason. Scripts match on the code; people read the cause and the remedy. */
public record Refusal(Code code, String cause, String remedy) {

    /** The stable name of a kind of refusal, and its HTTP status. */
    public enum Code {
        MALFORMED_JSON(400),
        UNKNOWN_FIELD(400),
        INVALID_VALUE(400),
        UNKNOWN_QUEUE(400),
        OVER_LIMIT(400),
        UNAUTHENTICATED(401),
        FORBIDDEN(403),
        NOT_FOUND(404),
        METHOD_NOT_ALLOWED(405),
        AMBIGUOUS_NAME(409),
        ALREADY_EXISTS(409),
        WRONG_STATE(409),
        IN_USE(409),
        TOO_LARGE(413),
        IDEMPOTENCY_KEY_REUSED(422),
        OVERLOADED(429),
        INTERNAL(500),
        UNAVAILABLE(503),
        HOST_UNREACHABLE(503),
        NO_SPACE(507);

        private final int status;

        Code(int status) {
            this.status = status;
        }

        public int status() {
            return status;
        }

        @JsonValue
        public String wireName() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public static Refusal invalid(String cause, String remedy) {
        return new Refusal(Code.INVALID_VALUE, cause, remedy);
    }

    /** The same request may be taken a moment later. */
    public boolean isPassing() {
        return code.status() == 429 || code.status() == 503;
    }

    public String detail() {
        return cause + " " + remedy;
    }

    public RefusedException exception() {
        return new RefusedException(this);
    }
}
