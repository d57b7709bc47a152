package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/** A file on the context CD: an image, or these bytes. */
public record ContextFile(
        String name, @Nullable String image, @Nullable String base64) {
    void check() {
        Checks.require(
                name != null
                        && name.matches("[^/=\\\\\\p{C}-][^/=\\\\\\p{C}]{0,63}")
                        && !name.matches("\\.\\.?|context\\.sh"),
                "One of contextFiles has no name that a CD can hold.",
                "Use up to 64 characters, with no slash or =, other than context.sh.");
        Checks.require(
                (image == null) != (base64 == null),
                "The context file " + name + " needs either image or base64.",
                "Give one of them.");
        if (image != null) {
            Checks.displayName("contextFiles.image", image);
        } else {
            Checks.base64("contextFiles.base64", base64);
        }
    }
}
