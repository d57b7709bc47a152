package dev.drover.protocol.api.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.drover.protocol.Json;

/** A change to some fields of an object, as RFC 7396 has it: what it leaves out stays, and null takes a field away. */
public record MergePatch(String json) {
    /** Refuses anything but one JSON object. */
    public static MergePatch read(byte[] body) {
        return new MergePatch(RequestReader.read(body, JsonNode.class).toString());
    }

    /** Refuses a result that a request could not have carried. */
    public <T> T applyTo(T object, Class<T> type) {
        JsonNode merged = merged(Json.MAPPER.valueToTree(object), Json.read(json, JsonNode.class));
        return RequestReader.read(merged.toString().getBytes(UTF_8), type);
    }

    private static JsonNode merged(JsonNode target, JsonNode patch) {
        if (!patch.isObject()) {
            return patch;
        }
        ObjectNode result = target instanceof ObjectNode object ? object : Json.MAPPER.createObjectNode();
        patch.properties().forEach(field -> {
            if (field.getValue().isNull()) {
                result.remove(field.getKey());
            } else {
                result.set(field.getKey(), merged(result.path(field.getKey()), field.getValue()));
            }
        });
        return result;
    }
}
