package dev.drover.agent.libvirt;

import static java.util.Objects.requireNonNull;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.libvirt.Connect;
import org.libvirt.Domain;
import org.libvirt.ErrorCallback;
import org.libvirt.Library;
import org.libvirt.LibvirtException;
import org.libvirt.jna.ConnectionPointer;
import org.libvirt.jna.DomainPointer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The native library, which a process sets up once, and the calls of it that libvirt-java does not bind. */
final class LibvirtLibrary {
    private static final Logger LOG = LoggerFactory.getLogger(LibvirtLibrary.class);

    // virDomainState and its reasons, from libvirt-domain.h.
    private static final int RUNNING = 1;
    private static final int ASLEEP = 7;
    private static final int PAUSED = 3;
    private static final int PAUSED_USER = 1;
    private static final int PAUSED_IO_ERROR = 5;
    private static final int PAUSED_STARTING_UP = 11;
    private static final int SHUTOFF = 5;
    private static final int SHUTOFF_SHUTDOWN = 1;
    private static final int SHUTOFF_DESTROYED = 2;
    private static final int SHUTOFF_CRASHED = 3;
    private static final int SHUTOFF_MIGRATED = 4;

    private static final int SKIP_AUTHENTICATION = 1;

    private static volatile @Nullable Unbound unbound;

    interface Unbound extends com.sun.jna.Library {
        int virDomainGetState(DomainPointer domain, IntByReference state, IntByReference reason, int flags);

        int virDomainOpenGraphicsFD(DomainPointer domain, int index, int flags);

        @Nullable
        Pointer virConnectGetDomainCapabilities(
                ConnectionPointer connection,
                @Nullable String emulator,
                String architecture,
                @Nullable String machine,
                String type,
                int flags);
    }

    private LibvirtLibrary() {}

    /** Loads the library and starts its event loop, which must run before any connection opens. */
    static synchronized Optional<String> whyUnusable() {
        if (unbound != null) {
            return Optional.empty();
        }
        try {
            Unbound loaded = Native.load("libvirt.so.0", Unbound.class);
            // Without a callback, every error is also printed on stderr.
            Connect.setErrorCallback(Quiet.CALLBACK);
            Library.initEventLoop();
            Threads.start("libvirt-events", LibvirtLibrary::runEvents);
            unbound = loaded;
            return Optional.empty();
        } catch (LibvirtException | LinkageError e) {
            String cause = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
            return Optional.of("libvirt's library cannot be loaded (" + cause.replaceAll(":$", "")
                    + "). Install the package libvirt-daemon and restart the agent.");
        }
    }

    /** Never waits for QEMU, so it answers for a hung guest too. */
    static State state(Domain domain) throws IOException {
        IntByReference state = new IntByReference();
        IntByReference reason = new IntByReference();
        if (requireNonNull(unbound).virDomainGetState(pointer(domain), state, reason, 0) < 0) {
            throw new IOException("libvirt did not give the domain's state");
        }
        return state(state.getValue(), reason.getValue());
    }

    static State state(int state, int reason) {
        if (state == PAUSED) {
            return switch (reason) {
                case PAUSED_USER -> State.PAUSED;
                case PAUSED_IO_ERROR -> State.DISK_FULL;
                case PAUSED_STARTING_UP -> State.STARTING;
                default -> State.HALTED;
            };
        }
        if (state != SHUTOFF) {
            // A QEMU that is being ended may never have run. Were a migration's target taken to run, the source's disks
            // would go.
            return state == RUNNING || state == ASLEEP ? State.RUNNING : State.HALTED;
        }
        return switch (reason) {
            case SHUTOFF_SHUTDOWN -> State.POWERED_OFF;
            case SHUTOFF_DESTROYED -> State.DESTROYED;
            case SHUTOFF_CRASHED -> State.CRASHED;
            case SHUTOFF_MIGRATED -> State.MIGRATED;
            default -> State.OFF;
        };
    }

    /** One end of a Unix socket whose other end QEMU's VNC server has. Nothing listens, so nobody else can connect. */
    static int openScreen(Domain domain) throws IOException {
        int descriptor = requireNonNull(unbound).virDomainOpenGraphicsFD(pointer(domain), 0, SKIP_AUTHENTICATION);
        if (descriptor < 0) {
            throw new IOException(
                    "it has no screen just now; a guest that release 0.1.0 started gets one at its next reboot");
        }
        return descriptor;
    }

    static String domainCapabilities(Connect connection, String type) throws IOException {
        Pointer text = requireNonNull(unbound)
                .virConnectGetDomainCapabilities(
                        (ConnectionPointer) field(Connect.class, "vcp", connection), null, "x86_64", null, type, 0);
        if (text == null) {
            throw new IOException("libvirt did not say what its QEMU can do");
        }
        try {
            return text.getString(0, "UTF-8");
        } finally {
            Native.free(Pointer.nativeValue(text));
        }
    }

    private static DomainPointer pointer(Domain domain) {
        return (DomainPointer) field(Domain.class, "vdp", domain);
    }

    private static Object field(Class<?> type, String name, Object of) {
        try {
            Field pointer = type.getDeclaredField(name);
            pointer.setAccessible(true);
            return pointer.get(of);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("libvirt-java no longer has " + type.getSimpleName() + "." + name, e);
        }
    }

    private static void runEvents() {
        try {
            Library.runEventLoop();
        } catch (LibvirtException | InterruptedException e) {
            LOG.error("libvirt's event loop ended, so guests that stop will be noticed late", e);
        }
    }

    /** Native code holds no reference that would keep the callback from being collected. */
    private static final class Quiet {
        static final ErrorCallback CALLBACK = new ErrorCallback();
    }
}
