package dev.drover.server.runtime;

import dev.drover.server.entity.Address;
import org.apache.pekko.cluster.sharding.typed.ShardingEnvelope;
import org.apache.pekko.cluster.sharding.typed.ShardingMessageExtractor;

/** Puts a host, its link, its slots and its memberships in one shard, so that their messages never cross servers. */
public final class ShardKeys extends ShardingMessageExtractor<ShardingEnvelope<Message>, Message> {
    private static final int SHARDS = 100;

    /** Hosts have a region of their own, so that a flood of new jobs does not queue in front of them. */
    static boolean belongsToHost(Address address) {
        return switch (address.type()) {
            case HOST, LINK, SLOT, MEMBERSHIP -> true;
            case JOB, ARRAY, VM, LOCKSPACE, POLICIES, RULES, POOLS, SWITCH, SCHEDULER -> false;
        };
    }

    @Override
    public String entityId(ShardingEnvelope<Message> envelope) {
        return envelope.entityId();
    }

    /** Of {@code slot|node3/7}, only {@code node3} counts. */
    @Override
    public String shardId(String address) {
        int slash = address.indexOf('/');
        String key = address.substring(address.indexOf('|') + 1, slash < 0 ? address.length() : slash);
        return Integer.toString(Math.floorMod(key.hashCode(), SHARDS));
    }

    @Override
    public Message unwrapMessage(ShardingEnvelope<Message> envelope) {
        return envelope.message();
    }
}
