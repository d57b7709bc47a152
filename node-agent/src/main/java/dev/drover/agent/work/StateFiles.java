package dev.drover.agent.work;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Small JSON files of the agent's state. Each has a {@code version}. */
public final class StateFiles {
    private StateFiles() {}

    /** Empty if there is no such file. */
    public static <T> Optional<T> read(Path file, int version, Class<T> type) throws IOException {
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        try {
            JsonNode stored = Json.MAPPER.readTree(Files.readAllBytes(file));
            int found = stored.path("version").asInt();
            if (found > version) {
                throw new IOException(file + " was written by a newer Drover. Run that version of the agent.");
            }
            if (found < 1) {
                throw damaged(file, null);
            }
            return Optional.of(Json.MAPPER.treeToValue(stored, type));
        } catch (JacksonException e) {
            throw damaged(file, e);
        }
    }

    public static void write(Path file, Object state) throws IOException {
        AtomicFiles.write(file, Json.bytes(state));
    }

    private static IOException damaged(Path file, @Nullable Exception cause) {
        return new IOException(file + " is damaged. Restore it from a backup, or remove it.", cause);
    }
}
