package dev.drover.protocol.api.host;

import dev.drover.protocol.api.Checks;

/** The body that sets a host's note. An empty text takes it away. */
public record HostNote(String text) {
    public HostNote checked() {
        Checks.text("text", text);
        Checks.require(
                text != null && text.length() <= 1024 && text.chars().noneMatch(Character::isISOControl),
                "text is missing, too long or holds a control character.",
                "Give one line of at most 1024 characters.");
        return this;
    }
}
