package dev.drover.cli.client;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** JSON to and from documents, by Jackson's streaming layer: its data binding takes longer to load than a command runs. */
public final class JsonText {
    /** Is written as null, which a document cannot hold. */
    public static final Object NULL = new Object();

    private static final JsonFactory FACTORY = new JsonFactory();

    private JsonText() {}

    /** Reads one object. {@code source} names where it came from, for the message if it is malformed. */
    public static Document read(byte[] json, String source) {
        try (JsonParser in = FACTORY.createParser(json)) {
            if (in.nextToken() != JsonToken.START_OBJECT) {
                throw new JsonParseException(in, "it does not start with {");
            }
            Document object = readObject(in);
            if (in.nextToken() != null) {
                throw new JsonParseException(in, "more follows the object");
            }
            return object;
        } catch (JsonProcessingException e) {
            JsonLocation at = e.getLocation();
            String fault = e.getOriginalMessage().replaceAll("(?s) ?\\((start marker|for \\w+ starting).*", "");
            throw malformed(
                    source,
                    at == null ? fault : fault + ", at line " + at.getLineNr() + ", column " + at.getColumnNr());
        } catch (IOException | NumberFormatException e) {
            throw malformed(source, String.valueOf(e.getMessage()));
        }
    }

    public static String compact(Object value) {
        return write(value, false);
    }

    public static String pretty(Object value) {
        return write(value, true);
    }

    private static Failure malformed(String source, String fault) {
        return Failure.failed(source + " is not one JSON object: " + fault + ".");
    }

    private static Document readObject(JsonParser in) throws IOException {
        Map<String, Object> fields = new LinkedHashMap<>();
        for (String field = in.nextFieldName(); field != null; field = in.nextFieldName()) {
            if (in.nextToken() != JsonToken.VALUE_NULL && fields.put(field, readValue(in)) != null) {
                throw new JsonParseException(in, "the field '" + field + "' is given twice");
            }
        }
        return new Document(fields);
    }

    private static Object readValue(JsonParser in) throws IOException {
        return switch (in.currentToken()) {
            case START_OBJECT -> readObject(in);
            case START_ARRAY -> {
                List<Object> items = new ArrayList<>();
                while (in.nextToken() != JsonToken.END_ARRAY) {
                    items.add(readValue(in));
                }
                yield items;
            }
            case VALUE_STRING -> in.getText();
            case VALUE_NUMBER_INT -> in.getNumberValue();
            case VALUE_NUMBER_FLOAT -> in.getDecimalValue();
            case VALUE_TRUE, VALUE_FALSE -> in.getBooleanValue();
            default -> throw new JsonParseException(in, "an array holds a null");
        };
    }

    private static String write(Object value, boolean pretty) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = FACTORY.createGenerator(text)) {
            if (pretty) {
                Separators separators = Separators.createDefaultInstance()
                        .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
                        .withObjectEmptySeparator("")
                        .withArrayEmptySeparator("");
                out.setPrettyPrinter(new DefaultPrettyPrinter(separators)
                        .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE));
            }
            writeValue(out, value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    private static void writeValue(JsonGenerator out, Object value) throws IOException {
        if (value instanceof Document object) {
            out.writeStartObject();
            for (Map.Entry<String, Object> field : object.fields().entrySet()) {
                out.writeFieldName(field.getKey());
                writeValue(out, field.getValue());
            }
            out.writeEndObject();
        } else if (value instanceof List<?> items) {
            out.writeStartArray();
            for (Object item : items) {
                writeValue(out, item);
            }
            out.writeEndArray();
        } else {
            out.writeObject(NULL.equals(value) ? null : value);
        }
    }
}
