package dev.drover.server.quota;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.NetworkTable;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.scheduler.QuotaSpec;
import java.util.Objects;
import java.util.Set;

/** One user's quota with its defaults, and the rules for what it allows. Each throws a refusal. */
public record Budget(String user, boolean operator, QuotaSpec quota, boolean sharesDatastores) {
    /** Unless a quota says how much, a user gets half of what a datastore takes. */
    public void requireShareOf(String datastore, long own, long most) {
        if (sharesDatastores && own > most / 2) {
            throw exceeded(
                    Sizes.format(most / 2) + " of disks in the datastore " + datastore,
                    "Delete a VM, or give smaller disks",
                    "--disk");
        }
    }

    public long imageBytes() {
        return requireNonNullElse(quota.imageBytes(), Long.MAX_VALUE);
    }

    public RefusedException tooManyImages() {
        return exceeded(Sizes.format(imageBytes()) + " of images", "Delete some", "--images");
    }

    public void requireDisks(long bytesInAll) {
        if (quota.diskBytes() != null && bytesInAll > quota.diskBytes()) {
            throw exceeded(
                    Sizes.format(quota.diskBytes()) + " of VMs' disks, and would have " + Sizes.format(bytesInAll),
                    "Delete a VM, or give smaller disks",
                    "--disk");
        }
    }

    /** The counts include the new VM's. A network with a list of users was given to them, so they may fill it. */
    public void requireAddresses(long inAll, NetworkTable.Network network, long onIt, Set<String> entries) {
        if (network.users() != null && network.users().stream().noneMatch(entries::contains) && !operator) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            user + " is not a user of the network '" + network.name() + "'.",
                            "Ask an operator, or use another network.")
                    .exception();
        }
        long half = (network.lastIp() - network.firstIp() + 2) / 2;
        if (quota.addresses() != null) {
            if (inAll > quota.addresses()) {
                throw exceeded(quota.addresses() + " addresses", "Delete a VM", "--addresses");
            }
        } else if (Objects.equals(quota.vms(), 0)) {
            throw exceeded("0 VMs, and so no addresses", "Leave out the network", "--vms");
        } else if (!operator && network.users() == null && onIt > half && !network.isUnmanaged()) {
            throw exceeded(half + " addresses of the network '" + network.name() + "'", "Delete a VM", "--addresses");
        }
    }

    /** A chosen MAC can be that of another machine, such as the site's router. */
    public void requireChoiceOfMac(NetworkTable.Network network) {
        if (!operator && network.users() == null) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            "Only operators may choose a MAC on the network '" + network.name()
                                    + "', which is open to everyone.",
                            "Leave the MAC out, or ask an operator.")
                    .exception();
        }
    }

    RefusedException exceeded(String limit, String remedy, String flag) {
        return new Refusal(
                        Refusal.Code.OVER_LIMIT,
                        user + " may have at most " + limit + ".",
                        remedy + ", or ask an operator to run drover quota set " + user + " " + flag + ".")
                .exception();
    }
}
