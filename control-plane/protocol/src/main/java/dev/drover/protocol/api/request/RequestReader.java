package dev.drover.protocol.api.request;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.InputCoercionException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.databind.type.LogicalType;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.Json;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.ArrayIndices;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Collection;
import java.util.Objects;
import java.util.stream.Collectors;

/** Reads a user's JSON strictly: nothing is guessed or dropped, and a refusal names the field or the line. */
public final class RequestReader {
    /** The largest JSON request, a script included. */
    public static final int MOST_BYTES = 1 << 20;

    /** For an array with the most members, each of which stores a copy of its spec. A smaller array's may be as much larger. */
    public static final int MOST_ARRAY_BYTES = 128 << 10;

    private static final ObjectMapper STRICT = Json.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS, DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
            .withCoercionConfig(
                    LogicalType.Textual,
                    text -> text.setCoercion(CoercionInputShape.Integer, CoercionAction.Fail)
                            .setCoercion(CoercionInputShape.Float, CoercionAction.Fail)
                            .setCoercion(CoercionInputShape.Boolean, CoercionAction.Fail))
            .build();

    private RequestReader() {}

    public static <T> T read(byte[] body, Class<T> type) {
        JsonNode tree = parse(body);
        try {
            return STRICT.treeToValue(tree, type);
        } catch (UnrecognizedPropertyException e) {
            String known = e.getKnownPropertyIds().stream()
                    .map(Object::toString)
                    .sorted()
                    .collect(Collectors.joining(", "));
            throw new Refusal(
                            Refusal.Code.UNKNOWN_FIELD,
                            "The field '" + path(e) + "' is unknown.",
                            "The fields here are: " + known + ".")
                    .exception();
        } catch (JsonMappingException e) {
            if (e.getCause() instanceof RefusedException refused) {
                throw refused;
            }
            throw Refusal.invalid(path(e) + " has the wrong type or is out of range.", "Give " + expected(e) + ".")
                    .exception();
        } catch (JsonProcessingException e) {
            throw malformed(e.getOriginalMessage());
        }
    }

    private static JsonNode parse(byte[] body) {
        try {
            JsonNode tree = STRICT.readTree(body);
            if (!tree.isObject()) {
                throw malformed(tree.isMissingNode() ? "it is empty" : "it is not an object");
            }
            return tree;
        } catch (JsonProcessingException e) {
            JsonLocation at = e.getLocation();
            String fault = e.getOriginalMessage()
                    .replaceAll("(?s) ?(\\((start marker|for \\w+ starting|bound as)|, from `).*", "");
            throw malformed(
                    at == null ? fault : fault + ", at line " + at.getLineNr() + ", column " + at.getColumnNr());
        } catch (IOException | NumberFormatException e) {
            throw malformed(String.valueOf(e.getMessage()));
        }
    }

    private static RefusedException malformed(String fault) {
        return new Refusal(
                        Refusal.Code.MALFORMED_JSON,
                        "The JSON is malformed: " + fault + ".",
                        "Send one JSON object, in UTF-8.")
                .exception();
    }

    private static String path(JsonMappingException e) {
        return Checks.shortened(e.getPath().stream()
                .map(JsonMappingException.Reference::getFieldName)
                .filter(Objects::nonNull)
                .collect(Collectors.joining(".")));
    }

    private static String expected(JsonMappingException e) {
        Class<?> type = e instanceof MismatchedInputException mismatch ? mismatch.getTargetType() : null;
        if (e.getCause() instanceof InputCoercionException) {
            return "a smaller number";
        } else if (type == String.class || type == ArrayIndices.class) {
            return "a string";
        } else if (type == Long.class || type == Integer.class) {
            return "a whole number";
        } else if (type == BigDecimal.class || type == Cpus.class) {
            return "a number";
        } else if (type == Instant.class) {
            return "a time like 2030-01-31T22:00:00Z";
        } else if (type == boolean.class || type == Boolean.class) {
            return "true or false";
        }
        return type != null && Collection.class.isAssignableFrom(type) ? "an array" : "an object";
    }
}
