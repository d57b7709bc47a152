package dev.drover.agent.libvirt;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.drover.protocol.Json;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.libvirt.Domain;
import org.libvirt.LibvirtException;

/** QEMU's own commands, for the snapshots of disks alone that libvirt cannot take inside a running guest's qcow2 files. */
record Monitor(Domain domain) {
    private static final Pattern OWN_DISK = Pattern.compile("/disk\\d+\\.qcow2");

    void takeSnapshot(String name, boolean withVolumes) throws LibvirtException, IOException {
        ObjectNode transaction = Json.MAPPER.createObjectNode();
        ArrayNode actions = transaction.putArray("actions");
        for (JsonNode disk : writableDisks()) {
            if (withVolumes || OWN_DISK.matcher(disk.path("file").asText()).find()) {
                actions.addObject()
                        .put("type", "blockdev-snapshot-internal-sync")
                        .set("data", snapshot(disk, name));
            }
        }
        execute("transaction", transaction);
    }

    void deleteSnapshot(String name) throws LibvirtException, IOException {
        for (JsonNode disk : writableDisks()) {
            if (disk.path("image").path("snapshots").findValuesAsText("name").contains(name)) {
                execute("blockdev-snapshot-delete-internal-sync", snapshot(disk, name));
            }
        }
    }

    private static ObjectNode snapshot(JsonNode disk, String name) {
        return Json.MAPPER
                .createObjectNode()
                .put("device", disk.path("node-name").asText())
                .put("name", name);
    }

    private List<JsonNode> writableDisks() throws LibvirtException, IOException {
        return execute("query-block", Json.MAPPER.createObjectNode()).findValues("inserted").stream()
                .filter(disk -> !disk.path("ro").asBoolean()
                        && disk.path("drv").asText().equals("qcow2"))
                .toList();
    }

    private JsonNode execute(String command, ObjectNode arguments) throws LibvirtException, IOException {
        JsonNode request =
                Json.MAPPER.createObjectNode().put("execute", command).set("arguments", arguments);
        JsonNode answer = Json.MAPPER.readTree(domain.qemuMonitorCommand(Json.write(request), 0));
        if (!answer.has("return")) {
            throw new IOException(answer.path("error").path("desc").asText("QEMU refused " + command));
        }
        return answer.path("return");
    }
}
