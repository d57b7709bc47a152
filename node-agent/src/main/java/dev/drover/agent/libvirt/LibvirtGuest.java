package dev.drover.agent.libvirt;

import java.io.IOException;
import java.nio.channels.ByteChannel;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.libvirt.LibvirtException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.w3c.dom.Element;

/** A running guest, reached through libvirt. Its stored definition is left alone, since each boot makes a new one. */
record LibvirtGuest(Libvirt libvirt, String name) implements RunningGuest {
    private static final Logger LOG = LoggerFactory.getLogger(LibvirtGuest.class);
    private static final Duration DEADLINE = Duration.ofSeconds(90);
    private static final int LIVE = 1;
    private static final int FORCE = 4;
    private static final int IN_BYTES = 1;
    private static final int SECONDS_TO_FREEZE = 60;

    @Override
    public Set<String> devices() throws IOException, InterruptedException {
        Element domain = Xml.parse(libvirt.ask(name, DEADLINE, guest -> guest.getXMLDesc(0)));
        return Stream.concat(
                        Xml.all(domain, "target").stream().map(target -> target.getAttribute("dev")),
                        Xml.all(domain, "mac").stream().map(mac -> mac.getAttribute("address")))
                .collect(Collectors.toSet());
    }

    @Override
    public void attach(String xml) throws IOException, InterruptedException {
        libvirt.onLiveDomain(name, DEADLINE, guest -> guest.attachDeviceFlags(xml, LIVE));
    }

    @Override
    public void detach(String xml) throws IOException, InterruptedException {
        libvirt.onLiveDomain(name, DEADLINE, guest -> guest.detachDeviceFlags(xml, LIVE));
    }

    @Override
    public void changeCd(String xml) throws IOException, InterruptedException {
        libvirt.onLiveDomain(name, DEADLINE, guest -> guest.updateDeviceFlags(xml, LIVE | FORCE));
    }

    @Override
    public void grow(String target, long bytes) throws IOException, InterruptedException {
        libvirt.onLiveDomain(name, DEADLINE, guest -> guest.blockResize(target, bytes, IN_BYTES));
    }

    @Override
    public boolean setFrozen(boolean frozen) throws IOException, InterruptedException {
        String command = "{\"execute\":\"guest-fsfreeze-" + (frozen ? "freeze" : "thaw") + "\"}";
        return libvirt.ask(name, DEADLINE, guest -> {
            try {
                return guest.qemuAgentCommand(command, SECONDS_TO_FREEZE, 0) != null;
            } catch (LibvirtException e) {
                LOG.debug("The agent of {} did not take {}: {}", name, command, e.getMessage());
                return false;
            }
        });
    }

    @Override
    public ByteChannel screen() throws IOException, InterruptedException {
        return new SocketDescriptor(libvirt.ask(name, Duration.ofSeconds(15), LibvirtLibrary::openScreen));
    }
}
