package dev.drover.server.dispatch;

import dev.drover.protocol.classad.Expression;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** The expressions that were evaluated lately. A parsed one is many times the size of its text, so shapes hold only the text. */
final class ParsedExpressions {
    private static final int MOST_CHARACTERS = 2 << 20;
    private static final Map<String, Expression> BY_USE = new LinkedHashMap<>(64, 0.75f, true);
    private static int characters;

    private ParsedExpressions() {}

    static synchronized Expression of(String text) {
        Expression parsed = BY_USE.get(text);
        if (parsed == null) {
            parsed = Expression.parse(text);
            BY_USE.put(text, parsed);
            characters += text.length();
            for (Iterator<String> oldest = BY_USE.keySet().iterator(); characters > MOST_CHARACTERS; oldest.remove()) {
                characters -= oldest.next().length();
            }
        }
        return parsed;
    }
}
