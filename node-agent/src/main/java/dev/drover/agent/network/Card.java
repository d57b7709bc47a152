package dev.drover.agent.network;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.NicView;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A guest's card, as its host must treat it.
 *
 * @param allow the rules of its firewalls; absent if it has none
 */
public record Card(NicView nic, @Nullable List<String> allow) {
    public static List<Card> of(Blueprint vm) {
        return IntStream.range(0, vm.nics().size())
                .mapToObj(index -> new Card(vm.nics().get(index), vm.allowedTo(index)))
                .toList();
    }
}
