package dev.drover.server.api.http;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.Json;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Problem;
import dev.drover.protocol.api.job.ArrayIndices;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.pekko.http.javadsl.model.StatusCodes;
import org.jspecify.annotations.Nullable;

/** Writes the OpenAPI document from the routes and the protocol's records, so that it cannot say anything else. */
public final class OpenApi {
    private static final Map<Class<?>, String> SCALARS = Map.ofEntries(
            Map.entry(String.class, "string"),
            Map.entry(Workload.class, "string"),
            Map.entry(ArrayIndices.class, "string"),
            Map.entry(boolean.class, "boolean"),
            Map.entry(int.class, "integer"),
            Map.entry(Integer.class, "integer"),
            Map.entry(long.class, "integer"),
            Map.entry(Long.class, "integer"),
            Map.entry(double.class, "number"),
            Map.entry(Double.class, "number"),
            Map.entry(Cpus.class, "number"));

    private final ObjectNode document = Json.MAPPER.createObjectNode();
    private final SortedMap<String, ObjectNode> schemas = new TreeMap<>();
    private final Map<String, Class<?>> records = new HashMap<>();

    private OpenApi() {}

    public static JsonNode document(List<Route> routes) {
        return new OpenApi().write(routes);
    }

    private JsonNode write(List<Route> routes) {
        document.put("openapi", "3.1.0");
        document.putObject("info")
                .put("title", "Drover")
                .put("version", "1")
                .putObject("license")
                .put("name", "Apache-2.0")
                .put("identifier", "Apache-2.0");
        document.putArray("security").addObject().putArray("token");
        ObjectNode paths = document.putObject("paths");
        for (Route route : routes) {
            operation(route, paths.withObjectProperty(route.path).putObject(route.method.toLowerCase(Locale.ROOT)));
        }
        ObjectNode components = document.putObject("components");
        components
                .putObject("securitySchemes")
                .putObject("token")
                .put("type", "http")
                .put("scheme", "bearer");
        content(
                components.putObject("responses").putObject("Refusal").put("description", "The cause and the remedy"),
                new Body("application/problem+json", Problem.class, false));
        schema(EventView.class);
        components.putObject("schemas").setAll(schemas);
        return document;
    }

    private void operation(Route route, ObjectNode operation) {
        operation.put("operationId", route.id).put("summary", route.summary).put("x-role", route.access.toString());
        if (route.access == Access.ANYONE) {
            operation.putArray("security");
        }
        ArrayNode parameters = operation.putArray("parameters");
        route.variables()
                .forEach(name -> parameter(parameters, name, "path", "string").put("required", true));
        route.parameters.forEach(query ->
                parameter(parameters, query.wireName(), "query", query.type()).put("description", query.description()));
        if (route.takesIdempotencyKey) {
            parameter(parameters, "Idempotency-Key", "header", "string")
                    .put("description", "A request repeated with its key creates nothing more.");
            parameter(parameters, "Idempotency-Fingerprint", "header", "string")
                    .put("description", "Compared in place of the body, when that differs from one try to the next.");
        }
        if (!route.takes.equals(Body.NONE)) {
            content(operation.putObject("requestBody").put("required", !route.mayOmitBody), route.takes);
        }
        ObjectNode responses = operation.putObject("responses");
        content(
                responses
                        .putObject(Integer.toString(route.status))
                        .put("description", StatusCodes.get(route.status).reason()),
                route.gives);
        responses.putObject("default").put("$ref", "#/components/responses/Refusal");
    }

    private static ObjectNode parameter(ArrayNode parameters, String name, String place, String type) {
        ObjectNode parameter = parameters.addObject().put("name", name).put("in", place);
        parameter.putObject("schema").put("type", type);
        return parameter;
    }

    private void content(ObjectNode holder, Body body) {
        if (body.mediaType() == null) {
            return;
        }
        ObjectNode media = holder.putObject("content").putObject(body.mediaType());
        if (body.record() != null && body.paged()) {
            ObjectNode page = media.putObject("schema").put("type", "object");
            page.putArray("required").add("items");
            ObjectNode properties = page.putObject("properties");
            properties.putObject("items").put("type", "array").set("items", schema(body.record()));
            properties.putObject("next").put("type", "string");
        } else if (body.record() != null) {
            media.set("schema", schema(body.record()));
        } else if (body.equals(Body.ANY_JSON)) {
            media.putObject("schema").put("type", "object").put("additionalProperties", true);
        } else if (body.mediaType().startsWith("text/")) {
            media.putObject("schema").put("type", "string");
        } else {
            // A generated client drops a body that has no schema.
            media.putObject("schema").put("type", "string").put("format", "binary");
        }
    }

    private ObjectNode schema(Type type) {
        ObjectNode schema = document.objectNode();
        if (type instanceof ParameterizedType generic) {
            Type[] arguments = generic.getActualTypeArguments();
            boolean map = Map.class.isAssignableFrom((Class<?>) generic.getRawType());
            return schema.put("type", map ? "object" : "array")
                    .set(map ? "additionalProperties" : "items", schema(arguments[arguments.length - 1]));
        }
        Class<?> plain = type == Resources.class ? Resources.ResourcesView.class : (Class<?>) type;
        if (SCALARS.containsKey(plain)) {
            schema.put("type", SCALARS.get(plain));
            return plain == long.class || plain == Long.class ? schema.put("format", "int64") : schema;
        } else if (plain == Instant.class) {
            return schema.put("type", "string").put("format", "date-time");
        } else if (plain.isEnum()) {
            return schema.put("type", "string").set("enum", Json.MAPPER.valueToTree(plain.getEnumConstants()));
        }
        return plain.isRecord() ? schema.put("$ref", "#/components/schemas/" + define(plain)) : schema;
    }

    private String define(Class<?> record) {
        String name = record.getSimpleName().replaceFirst("View$", "");
        Class<?> namesake = records.putIfAbsent(name, record);
        if (namesake != null && namesake != record) {
            throw new IllegalStateException(record + " and " + namesake + " would share a schema. Rename one.");
        }
        ObjectNode schema = document.objectNode().put("type", "object");
        if (schemas.putIfAbsent(name, schema) == null) {
            ObjectNode properties = schema.putObject("properties");
            for (RecordComponent field : record.getRecordComponents()) {
                properties.set(field.getName(), schema(field.getGenericType()));
                // A request may leave out a flag, which is then false.
                boolean optional = field.getAnnotatedType().isAnnotationPresent(Nullable.class)
                        || (field.getType() == boolean.class && name.endsWith("Spec"));
                if (!optional) {
                    schema.withArrayProperty("required").add(field.getName());
                }
            }
        }
        return name;
    }
}
