package dev.drover.server.http;

import static dev.drover.server.http.Body.ANY_JSON;
import static dev.drover.server.http.Body.BYTES;
import static dev.drover.server.http.Body.EVENTS;
import static dev.drover.server.http.Body.NONE;
import static dev.drover.server.http.Body.TEXT;
import static dev.drover.server.http.Body.json;
import static dev.drover.server.http.Body.page;
import static dev.drover.server.http.Parameter.AFTER;
import static dev.drover.server.http.Parameter.ARRAY;
import static dev.drover.server.http.Parameter.CURSOR;
import static dev.drover.server.http.Parameter.FOLLOW;
import static dev.drover.server.http.Parameter.HOST;
import static dev.drover.server.http.Parameter.LIMIT;
import static dev.drover.server.http.Parameter.NAME;
import static dev.drover.server.http.Parameter.OFFSET;
import static dev.drover.server.http.Parameter.STATE;
import static dev.drover.server.http.Parameter.STDERR;
import static dev.drover.server.http.Parameter.TIMEOUT;

import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.HostDrain;
import dev.drover.protocol.api.HostView;
import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.JobSpec;
import dev.drover.protocol.api.JobView;
import dev.drover.protocol.api.LabelChange;
import dev.drover.protocol.api.PolicySpec;
import dev.drover.protocol.api.PolicyView;
import dev.drover.protocol.api.SchedulerView;
import dev.drover.protocol.api.SlotView;
import dev.drover.protocol.api.VmSpec;
import dev.drover.protocol.api.VmStop;
import dev.drover.protocol.api.VmView;
import dev.drover.server.auth.Caller;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Every route. Requests are matched against this table, and the OpenAPI document is written from it. */
@SuppressWarnings("ImmutableEnumChecker") // Its lists and bodies are immutable, though not annotated so.
enum Route {
    HEALTH("GET /healthz", 200, NONE, TEXT, "The process is alive"),
    READINESS("GET /readyz", 200, NONE, TEXT, "The database and the scheduler answer"),
    OPEN_API("GET /v1/openapi.json", 200, NONE, ANY_JSON, "This document"),

    SUBMIT_JOB("POST /v1/jobs", 201, json(JobSpec.class), json(JobView.class), "Submit a job or an array"),
    LIST_JOBS(
            "GET /v1/jobs",
            200,
            NONE,
            page(JobView.class),
            "List jobs, oldest first",
            LIMIT,
            CURSOR,
            STATE,
            NAME,
            HOST,
            ARRAY),
    SHOW_JOB("GET /v1/jobs/{id}", 200, NONE, json(JobView.class), "Show a job, by id or unique name"),
    WAIT_FOR_JOB(
            "GET /v1/jobs/{id}/wait",
            200,
            NONE,
            json(JobView.class),
            "Wait until a job has ended, or is in one of the states",
            STATE,
            TIMEOUT),
    JOB_EVENTS("GET /v1/jobs/{id}/events", 200, NONE, page(EventView.class), "A job's history", LIMIT, CURSOR),
    JOB_LOGS("GET /v1/jobs/{id}/logs", 200, NONE, TEXT, "A job's output", FOLLOW, STDERR, OFFSET),
    CANCEL_JOB("POST /v1/jobs/{id}/cancel", 200, NONE, json(JobView.class), "Cancel a job"),
    HOLD_JOB("POST /v1/jobs/{id}/hold", 200, NONE, json(JobView.class), "Keep a queued job from starting"),
    RELEASE_JOB("POST /v1/jobs/{id}/release", 200, NONE, json(JobView.class), "Put a held job in the queue"),

    CREATE_VM(
            "POST /v1/vms", 201, json(VmSpec.class), json(VmView.class), "Create a VM, which boots when there is room"),
    LIST_VMS("GET /v1/vms", 200, NONE, page(VmView.class), "List VMs, oldest first", LIMIT, CURSOR, STATE, NAME, HOST),
    SHOW_VM("GET /v1/vms/{id}", 200, NONE, json(VmView.class), "Show a VM, by id or unique name"),
    WAIT_FOR_VM(
            "GET /v1/vms/{id}/wait",
            200,
            NONE,
            json(VmView.class),
            "Wait until a VM has settled, or is in one of the states",
            STATE,
            TIMEOUT),
    VM_EVENTS("GET /v1/vms/{id}/events", 200, NONE, page(EventView.class), "A VM's history", LIMIT, CURSOR),
    VM_CONSOLE_LOG(
            "GET /v1/vms/{id}/console-log", 200, NONE, TEXT, "What a guest wrote to its serial port", FOLLOW, OFFSET),
    START_VM("POST /v1/vms/{id}/start", 200, NONE, json(VmView.class), "Boot a stopped or failed VM"),
    STOP_VM("POST /v1/vms/{id}/stop", 200, json(VmStop.class), json(VmView.class), "Stop a VM, keeping its disks"),
    DELETE_VM("POST /v1/vms/{id}/delete", 200, NONE, json(VmView.class), "Kill a VM and remove its disks"),
    REMOVE_VM("DELETE /v1/vms/{id}", 200, NONE, json(VmView.class), "The same as the delete action"),

    ADD_IMAGE("POST /v1/images", 201, BYTES, json(ImageView.class), "Upload a qcow2 or raw image under a name", NAME),
    LIST_IMAGES("GET /v1/images", 200, NONE, page(ImageView.class), "List images", LIMIT, CURSOR),
    SHOW_IMAGE("GET /v1/images/{name}", 200, NONE, json(ImageView.class), "Show an image"),
    DELETE_IMAGE("DELETE /v1/images/{name}", 204, NONE, NONE, "Delete an image that no VM uses"),

    LIST_HOSTS("GET /v1/hosts", 200, NONE, page(HostView.class), "List hosts", LIMIT, CURSOR, STATE),
    SHOW_HOST("GET /v1/hosts/{host}", 200, NONE, json(HostView.class), "Show a host"),
    HOST_EVENTS("GET /v1/hosts/{host}/events", 200, NONE, page(EventView.class), "A host's history", LIMIT, CURSOR),
    DRAIN_HOST(
            "POST /v1/hosts/{host}/drain",
            200,
            json(HostDrain.class),
            json(HostView.class),
            "Give a host no more work, and perhaps evict what is left at a deadline"),
    RESUME_HOST("POST /v1/hosts/{host}/resume", 200, NONE, json(HostView.class), "End a host's drain"),
    DECLARE_HOST_OFF(
            "POST /v1/hosts/{host}/declare-off",
            200,
            NONE,
            json(HostView.class),
            "Vouch that a silent host is powered off, so that its work is over"),
    REMOVE_HOST("DELETE /v1/hosts/{host}", 204, NONE, NONE, "Remove a host that is not up and has no work"),
    LABEL_HOST(
            "POST /v1/hosts/{host}/label",
            200,
            json(LabelChange.class),
            json(HostView.class),
            "Give a host labels, or take some away"),
    LIST_SLOTS(
            "GET /v1/slots",
            200,
            NONE,
            page(SlotView.class),
            "List the claimed slots, and each host's lowest free one",
            LIMIT,
            CURSOR,
            HOST),
    SHOW_SLOT(
            "GET /v1/slots/{host}/{number}",
            200,
            NONE,
            json(SlotView.class),
            "Show a slot, with its processes and recent samples"),
    SLOT_EVENTS(
            "GET /v1/slots/{host}/{number}/events",
            200,
            NONE,
            page(EventView.class),
            "A slot's history",
            LIMIT,
            CURSOR),

    LIST_POLICIES("GET /v1/policies", 200, NONE, page(PolicyView.class), "List the owners' policies", LIMIT, CURSOR),
    SHOW_POLICY(
            "GET /v1/policies/{target}",
            200,
            NONE,
            json(PolicyView.class),
            "Show the policy for default, host:NAME, label:KEY or label:KEY=VALUE"),
    SET_POLICY(
            "PUT /v1/policies/{target}",
            200,
            json(PolicySpec.class),
            json(PolicyView.class),
            "Set or replace a policy"),
    DELETE_POLICY("DELETE /v1/policies/{target}", 204, NONE, NONE, "Delete a policy"),

    SHOW_SCHEDULER("GET /v1/scheduler", 200, NONE, json(SchedulerView.class), "Show the scheduler"),
    PAUSE_SCHEDULER(
            "POST /v1/scheduler/pause", 200, NONE, json(SchedulerView.class), "Place nothing more until it is resumed"),
    RESUME_SCHEDULER("POST /v1/scheduler/resume", 200, NONE, json(SchedulerView.class), "Place work again"),
    FEED(
            "GET /v1/events",
            200,
            NONE,
            EVENTS,
            "The cluster's feed: each event's id is its position, and its data an Event",
            AFTER,
            FOLLOW),

    AGENT_LINK("GET /v1/agents/{host}/link", 101, NONE, NONE, "An agent's WebSocket"),
    AGENT_IMAGE("GET /v1/agents/{host}/images/{sha256}", 200, NONE, BYTES, "An image's bytes, for an agent");

    final String method;
    final String path;
    final int status;
    final Body takes;
    final Body gives;
    final String summary;
    final List<Parameter> parameters;
    private final List<String> segments;

    Route(String line, int status, Body takes, Body gives, String summary, Parameter... parameters) {
        this.method = line.substring(0, line.indexOf(' '));
        this.path = line.substring(line.indexOf(' ') + 1);
        this.status = status;
        this.takes = takes;
        this.gives = gives;
        this.summary = summary;
        this.parameters = List.of(parameters);
        this.segments = List.of(path.substring(1).split("/"));
    }

    /** The role that the caller's token must have. Empty for a route that needs no token. */
    Optional<Caller.Role> role() {
        return path.startsWith("/v1/")
                ? Optional.of(path.startsWith("/v1/agents/") ? Caller.Role.AGENT : Caller.Role.ADMIN)
                : Optional.empty();
    }

    boolean takesIdempotencyKey() {
        return this == SUBMIT_JOB || this == CREATE_VM;
    }

    boolean matches(List<String> given) {
        return given.size() == segments.size()
                && IntStream.range(0, given.size())
                        .allMatch(i -> segments.get(i).startsWith("{")
                                || segments.get(i).equals(given.get(i)));
    }

    List<String> variables() {
        return segments.stream()
                .filter(segment -> segment.startsWith("{"))
                .map(segment -> segment.substring(1, segment.length() - 1))
                .toList();
    }

    int indexOf(String variable) {
        return segments.indexOf("{" + variable + "}");
    }
}
