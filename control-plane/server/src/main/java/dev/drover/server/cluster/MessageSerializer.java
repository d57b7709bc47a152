package dev.drover.server.cluster;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.drover.protocol.Json;
import java.io.IOException;
import java.io.NotSerializableException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.serialization.SerializerWithStringManifest;

/** Carries messages between servers as JSON. Each goes under its name in {@link MessageNames}. */
public final class MessageSerializer extends SerializerWithStringManifest {
    private final ExtendedActorSystem system;
    private final ObjectMapper mapper;
    private final Map<Class<?>, String> names = new HashMap<>();

    public MessageSerializer(ExtendedActorSystem system) {
        this.system = system;
        this.mapper = Json.MAPPER
                .copy()
                .registerModule(new SimpleModule("actors")
                        .addSerializer(ActorRef.class, new RefWriter())
                        .addDeserializer(ActorRef.class, new RefReader()));
        MessageNames.ALL.forEach((name, type) -> {
            mapper.registerSubtypes(new NamedType(type, name));
            names.put(type, name);
        });
    }

    @Override
    public int identifier() {
        return 7421;
    }

    @Override
    public String manifest(Object message) {
        return requireNonNull(names.get(message.getClass()), () -> message.getClass() + " is not in MessageNames");
    }

    @Override
    public byte[] toBinary(Object message) {
        try {
            return mapper.writeValueAsBytes(message);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Object fromBinary(byte[] json, String manifest) throws NotSerializableException {
        Class<?> type = MessageNames.ALL.get(manifest);
        if (type == null) {
            throw new NotSerializableException(manifest + " is known only to a newer Drover");
        }
        try {
            return mapper.readValue(json, type);
        } catch (IOException e) {
            throw new NotSerializableException(manifest + ": " + e);
        }
    }

    private ActorRefResolver resolver() {
        return ActorRefResolver.get(Adapter.toTyped(system));
    }

    private final class RefWriter extends JsonSerializer<Object> {
        @Override
        public void serialize(Object ref, JsonGenerator out, SerializerProvider provider) throws IOException {
            out.writeString(resolver().toSerializationFormat((ActorRef<?>) ref));
        }
    }

    private final class RefReader extends JsonDeserializer<ActorRef<?>> {
        @Override
        public ActorRef<?> deserialize(JsonParser in, DeserializationContext context) throws IOException {
            return resolver().resolveActorRef(in.getText());
        }
    }
}
