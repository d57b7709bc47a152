package dev.drover.server.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.persistence.journal.Damage;
import dev.drover.server.journal.StoredForms;
import org.apache.pekko.serialization.SerializerWithStringManifest;

/** Gives the journal and the snapshot store {@link StoredForms}. */
public final class StoredSerializer extends SerializerWithStringManifest {

    /** It is in every journal row, so it can never change. */
    @Override
    public int identifier() {
        return 7420;
    }

    @Override
    public String manifest(Object stored) {
        return StoredForms.manifest(stored);
    }

    @Override
    public byte[] toBinary(Object stored) {
        return StoredForms.write(stored).getBytes(UTF_8);
    }

    @Override
    public Object fromBinary(byte[] json, String manifest) {
        try {
            return StoredForms.read(manifest, new String(json, UTF_8));
        } catch (RuntimeException e) {
            if (manifest.endsWith(".state")) {
                // A failure would be taken for the database's, and the recovery tried again for ever.
                return new Damage("its snapshot cannot be read: " + e);
            }
            throw e;
        }
    }
}
