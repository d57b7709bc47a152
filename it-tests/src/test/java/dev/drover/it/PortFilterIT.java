package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.LinuxGuest;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class PortFilterIT {

    private static boolean answers(Farm farm, String address) {
        farm.servers
                .lan
                .desk
                .run("sh", "-c", "PATH=$PATH:/usr/sbin:/sbin; ip neigh flush all")
                .ok();
        return farm.servers.lan.desk.run("ping", "-c2", "-W2", address).status() == 0;
    }

    @Test
    void aGuestSendsOnlyAsItselfAlsoAfterAMigrationUnlessItIsARouter() throws IOException, InterruptedException {
        Farm.assumeRoot();
        try (Farm farm = new Farm(2)) {
            // Ann's VM is off, so whatever answers at its address is bob's.
            JsonNode anns = farm.vm(farm.create(farm.addUser("ann"), "tiny", "held", true))
                    .at("/nics/0");
            LinuxGuest guest = new LinuxGuest(farm, farm.create(farm.addUser("bob"), "linux", "datastore", "shared"));
            String own = guest.address();
            String taken = anns.get("ip").asText();
            String take = "ip addr add " + taken + "/24 dev eth0";
            guest.awaitPing();
            guest.run(take);
            assertThat(answers(farm, taken)).as("another's address").isFalse();

            farm.act(guest.id, "migrate");
            assertThat(farm.outcome(guest.id).get("state").asText()).isEqualTo("succeeded");
            guest.awaitPing();
            assertThat(answers(farm, taken)).as("on its new host").isFalse();
            farm.hostOf(guest.id)
                    .agent
                    .machine
                    .run("sh", "-c", "PATH=$PATH:/usr/sbin:/sbin; nft flush ruleset")
                    .ok();
            eventually().until(() -> !answers(farm, taken) && answers(farm, own));
            guest.run("ip link set eth0 down; ip link set eth0 address "
                    + anns.get("mac").asText() + "; ip link set eth0 up");
            assertThat(answers(farm, own)).as("another's MAC").isFalse();

            farm.user.drover("vm", "set", guest.id, "--router", "true").ok();
            farm.act(guest.id, "reboot");
            guest.awaitNextBoot();
            guest.run(take);
            eventually().until(() -> answers(farm, taken));
        }
    }
}
