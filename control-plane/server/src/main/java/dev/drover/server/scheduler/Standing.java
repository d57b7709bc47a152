package dev.drover.server.scheduler;

import dev.drover.protocol.api.account.AccountSpec;
import java.util.List;

/** A payer's place in the fair share: that of each account from the top of the tree down, and then the user's. The lowest goes first. */
final class Standing implements Comparable<Standing> {
    private final List<AccountSpec> lineage;
    private final double[] useByShare;

    Standing(List<AccountSpec> lineage, double[] useByShare) {
        this.lineage = lineage;
        this.useByShare = useByShare;
    }

    boolean isInAnAccount() {
        return !lineage.isEmpty();
    }

    @Override
    public int compareTo(Standing other) {
        for (int level = 0; ; level++) {
            int order = Double.compare(useByShare[level], other.useByShare[level]);
            order = order != 0 ? order : nameAt(level).compareTo(other.nameAt(level));
            if (order != 0 || level == lineage.size()) {
                return order;
            }
        }
    }

    /** Users of equal standing are alike, and their oldest work goes first. */
    private String nameAt(int level) {
        return level < lineage.size() ? lineage.get(level).name() : "";
    }
}
