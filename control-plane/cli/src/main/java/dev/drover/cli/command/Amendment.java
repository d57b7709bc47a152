package dev.drover.cli.command;

import dev.drover.cli.client.Document;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Option;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;

/** An object as flags change it: one that is given sets its field, and the value {@code none} takes that away. */
record Amendment(Document document, Arguments given) {
Amendment by(Option option, String field, Function<String, ?> reader) {
 if (!"none".equals(given.text(option))) { return new Amendment(document.with(field, given.read(option, reader)), given); }
 Map<String, Object> rest = new LinkedHashMap<>(document.fields());
 rest.remove(field);
 return new Amendment(new Document(rest), given); }
}