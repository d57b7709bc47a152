package dev.drover.server.api.http;

import dev.drover.protocol.api.Page;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Cuts lists into the API's pages. */
public final class Pages {
    private Pages() {}

    /** From items that were read with one to spare, which tells whether there are more. */
    public static <T> Page<T> of(List<T> items, int limit, Function<T, String> key) {
        return items.size() <= limit
                ? new Page<>(items, null)
                : new Page<>(items.subList(0, limit), Call.cursor(key.apply(items.get(limit - 1))));
    }

    /** From all the items after the call's cursor. */
    public static <T> Page<T> of(Call call, Stream<T> items, Function<T, String> key) {
        return of(items.limit(call.limit() + 1L).toList(), call.limit(), key);
    }

    public static <A, B> Page<B> map(Page<A> page, Function<A, B> view) {
        return new Page<>(page.items().stream().map(view).toList(), page.next());
    }
}
