package dev.drover.server.entity;

import dev.drover.protocol.Workload;
import java.util.Locale;

/** Names an actor wherever it lives. For one that is journalled, its text is the persistence id. */
public record Address(Type type, String id) {
    public static final Address SCHEDULER = new Address(Type.SCHEDULER, "scheduler");
    public static final Address SWITCH = new Address(Type.SWITCH, "scheduler");
    public static final Address POLICIES = new Address(Type.POLICIES, "policies");

    public static final Address RULES = new Address(Type.RULES, "rules");

    public static final Address POOLS = new Address(Type.POOLS, "pools");

    public enum Type {
        JOB,
        ARRAY,
        VM,
        SLOT,
        HOST,
        LOCKSPACE,
        /** One host's membership of one lockspace. */
        MEMBERSHIP,
        POLICIES,
        /** The queues, the quotas and the settings. */
        RULES,
        /** Licences and the like, and who has them. */
        POOLS,
        /** Whether the scheduler is paused. */
        SWITCH,
        /** A host's link to its agent. Held in memory only. */
        LINK,
        /** Held in memory only. */
        SCHEDULER;

        private final String word = name().toLowerCase(Locale.ROOT);

        @Override
        public String toString() {
            return word;
        }
    }

    public static Address of(Workload workload) {
        return new Address(workload.kind() == Workload.Kind.JOB ? Type.JOB : Type.VM, workload.id());
    }

    public static Address array(String id) {
        return new Address(Type.ARRAY, id);
    }

    public static Address host(String name) {
        return new Address(Type.HOST, name);
    }

    public static Address lockspace(String name) {
        return new Address(Type.LOCKSPACE, name);
    }

    public static Address membership(String host, String lockspace) {
        return new Address(Type.MEMBERSHIP, host + "/" + lockspace);
    }

    public static Address link(String host) {
        return new Address(Type.LINK, host);
    }

    public static Address slot(String host, int number) {
        return new Address(Type.SLOT, host + "/" + number);
    }

    public static Address parse(String text) {
        int bar = text.indexOf('|');
        return new Address(Type.valueOf(text.substring(0, bar).toUpperCase(Locale.ROOT)), text.substring(bar + 1));
    }

    @Override
    public String toString() {
        return type + "|" + id;
    }
}
