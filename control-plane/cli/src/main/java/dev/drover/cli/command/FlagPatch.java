package dev.drover.cli.command;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Option;
import java.util.function.Function;

/** A merge patch as flags make it: one that is given sets its field, and the value {@code none} takes that away. */
public record FlagPatch(Document document, Arguments given) {
    public FlagPatch by(Option option, String field, Function<String, ?> reader) {
        Object value = "none".equals(given.text(option)) ? JsonText.NULL : given.read(option, reader);
        return new FlagPatch(document.with(field, value), given);
    }
}
