package dev.drover.cli.terminal;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The size of standard input's terminal. */
public record Window(int rows, int columns) {
    /** Empty if there is no terminal, or it does not know its size. */
    public static Optional<Window> now() {
        Matcher size = Pattern.compile("([1-9]\\d*) ([1-9]\\d*)").matcher(String.valueOf(RawMode.stty("size")));
        return size.matches()
                ? Optional.of(new Window(Integer.parseInt(size.group(1)), Integer.parseInt(size.group(2))))
                : Optional.empty();
    }

    /** Returns false if this JVM cannot tell. By reflection, since the compiler's warning about sun.misc cannot be turned off. */
    public static boolean onChange(Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            var run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            signal.getMethod("handle", signal, handler)
                    .invoke(
                            null,
                            signal.getConstructor(String.class).newInstance("WINCH"),
                            MethodHandleProxies.asInterfaceInstance(
                                    handler, MethodHandles.dropArguments(run, 0, signal)));
            return true;
        } catch (ReflectiveOperationException e) {
            return false;
        }
    }
}
