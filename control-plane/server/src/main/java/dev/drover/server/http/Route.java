package dev.drover.server.http;

import static dev.drover.server.http.Access.ADMIN;
import static dev.drover.server.http.Access.AGENT;
import static dev.drover.server.http.Access.ANYONE;
import static dev.drover.server.http.Access.INVITED;
import static dev.drover.server.http.Access.OPERATOR;
import static dev.drover.server.http.Access.USER;
import static dev.drover.server.http.Access.VIEWER;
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
import static dev.drover.server.http.Parameter.OPERATION;
import static dev.drover.server.http.Parameter.SHA256;
import static dev.drover.server.http.Parameter.STATE;
import static dev.drover.server.http.Parameter.STDERR;
import static dev.drover.server.http.Parameter.TIMEOUT;

import dev.drover.protocol.api.AddressView;
import dev.drover.protocol.api.AuditView;
import dev.drover.protocol.api.ConsoleInput;
import dev.drover.protocol.api.DatastoreView;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.FencingSpec;
import dev.drover.protocol.api.Finding;
import dev.drover.protocol.api.HostDrain;
import dev.drover.protocol.api.HostNote;
import dev.drover.protocol.api.HostView;
import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.InvitationSpec;
import dev.drover.protocol.api.InvitationView;
import dev.drover.protocol.api.JobChange;
import dev.drover.protocol.api.JobSignal;
import dev.drover.protocol.api.JobSpec;
import dev.drover.protocol.api.JobView;
import dev.drover.protocol.api.JoinLockspacesSpec;
import dev.drover.protocol.api.JoinSpec;
import dev.drover.protocol.api.LabelChange;
import dev.drover.protocol.api.LeaseSpec;
import dev.drover.protocol.api.LeaseView;
import dev.drover.protocol.api.LeaveLockspacesSpec;
import dev.drover.protocol.api.LockspaceSpec;
import dev.drover.protocol.api.LockspaceView;
import dev.drover.protocol.api.MemberView;
import dev.drover.protocol.api.NetworkSpec;
import dev.drover.protocol.api.NetworkView;
import dev.drover.protocol.api.ParcelView;
import dev.drover.protocol.api.PolicySpec;
import dev.drover.protocol.api.PolicyView;
import dev.drover.protocol.api.QueueSpec;
import dev.drover.protocol.api.QueueView;
import dev.drover.protocol.api.QuotaSpec;
import dev.drover.protocol.api.QuotaView;
import dev.drover.protocol.api.RoleChange;
import dev.drover.protocol.api.SchedulerView;
import dev.drover.protocol.api.SessionInput;
import dev.drover.protocol.api.SessionSpec;
import dev.drover.protocol.api.SessionView;
import dev.drover.protocol.api.SettingsSpec;
import dev.drover.protocol.api.ShutOutView;
import dev.drover.protocol.api.SlotView;
import dev.drover.protocol.api.SnapshotSpec;
import dev.drover.protocol.api.SnapshotView;
import dev.drover.protocol.api.TokenSpec;
import dev.drover.protocol.api.TokenView;
import dev.drover.protocol.api.UsageTotalView;
import dev.drover.protocol.api.UserList;
import dev.drover.protocol.api.UserSpec;
import dev.drover.protocol.api.UserView;
import dev.drover.protocol.api.VmChange;
import dev.drover.protocol.api.VmMigrate;
import dev.drover.protocol.api.VmResize;
import dev.drover.protocol.api.VmSaveDisk;
import dev.drover.protocol.api.VmSpec;
import dev.drover.protocol.api.VmStop;
import dev.drover.protocol.api.VmView;
import dev.drover.protocol.api.VoucherView;
import dev.drover.protocol.api.WhyView;
import dev.drover.server.auth.LoginView;
import java.util.EnumSet;
import java.util.List;

/** Every route. Requests are matched against this table, and the OpenAPI document is written from it. */
@SuppressWarnings("ImmutableEnumChecker") // Its lists and bodies are immutable, though not annotated so.
public enum Route {
    HEALTH("GET /healthz", ANYONE, 200, NONE, TEXT, "The process is alive"),
    READINESS("GET /readyz", ANYONE, 200, NONE, TEXT, "The database and the scheduler answer"),
    METRICS("GET /metrics", VIEWER, 200, NONE, TEXT, "This server's metrics, as Prometheus text"),
    OPEN_API("GET /v1/openapi.json", VIEWER, 200, NONE, ANY_JSON, "This document"),

    SUBMIT_JOB("POST /v1/jobs", USER, 201, json(JobSpec.class), json(JobView.class), "Submit a job or an array"),
    LIST_JOBS(
            "GET /v1/jobs",
            VIEWER,
            200,
            NONE,
            page(JobView.class),
            "List jobs",
            LIMIT,
            CURSOR,
            Parameter.ORDER,
            STATE,
            NAME,
            HOST,
            Parameter.OWNER,
            Parameter.QUEUE,
            Parameter.FINISHED_WITHIN,
            ARRAY,
            Parameter.UNPLACED,
            Parameter.BRIEF),
    SHOW_JOB("GET /v1/jobs/{id}", VIEWER, 200, NONE, json(JobView.class), "Show a job, by id or unique name"),
    WAIT_FOR_JOB(
            "GET /v1/jobs/{id}/wait",
            VIEWER,
            200,
            NONE,
            json(JobView.class),
            "Wait until a job has ended, or is in one of the states",
            STATE,
            TIMEOUT),
    JOB_EVENTS("GET /v1/jobs/{id}/events", VIEWER, 200, NONE, page(EventView.class), "A job's history", LIMIT, CURSOR),
    JOB_LOGS("GET /v1/jobs/{id}/logs", VIEWER, 200, NONE, TEXT, "A job's output", FOLLOW, STDERR, OFFSET),
    WHY_JOB("GET /v1/jobs/{id}/why", USER, 200, NONE, json(WhyView.class), "Why a job waits"),
    CANCEL_JOB("POST /v1/jobs/{id}/cancel", USER, 200, NONE, json(JobView.class), "Cancel a job"),
    HOLD_JOB("POST /v1/jobs/{id}/hold", USER, 200, NONE, json(JobView.class), "Keep a queued job from starting"),
    RELEASE_JOB("POST /v1/jobs/{id}/release", USER, 200, NONE, json(JobView.class), "Put a held job in the queue"),

    ALTER_JOB(
            "POST /v1/jobs/{id}/alter",
            USER,
            200,
            json(JobChange.class),
            json(JobView.class),
            "Change a job that has not started, or the members of an array that have not"),
    REQUEUE_JOB(
            "POST /v1/jobs/{id}/requeue",
            USER,
            200,
            NONE,
            json(JobView.class),
            "Stop a rerunnable job, and queue it again"),

    SHOW_INPUT(
            "GET /v1/inputs/{sha256}",
            USER,
            200,
            NONE,
            json(ParcelView.class),
            "Ask whether the caller has uploaded an input, and keep it for another day"),
    ADD_INPUT(
            "PUT /v1/inputs/{sha256}",
            USER,
            200,
            BYTES,
            json(ParcelView.class),
            "Upload a tar archive for a job's transfer.inputs"),
    LIST_JOB_OUTPUTS(
            "GET /v1/jobs/{id}/parcels",
            USER,
            200,
            NONE,
            page(ParcelView.class),
            "List, by job id, the outputs that wait for a job or an array's members",
            LIMIT,
            CURSOR),
    JOB_OUTPUTS(
            "GET /v1/jobs/{id}/outputs", USER, 200, NONE, BYTES, "The files that a job sent back, as a tar archive"),
    DELETE_JOB_OUTPUTS("DELETE /v1/jobs/{id}/outputs", USER, 204, NONE, NONE, "Drop the files that a job sent back"),
    SIGNAL_JOB(
            "POST /v1/jobs/{id}/signal",
            USER,
            204,
            json(JobSignal.class),
            NONE,
            "Send a signal to all of a running job's processes"),
    START_SESSION(
            "POST /v1/jobs/{id}/sessions",
            USER,
            204,
            json(SessionSpec.class),
            NONE,
            "Start a command inside a running job's slot",
            Parameter.JOB_HOST),
    WRITE_TO_SESSION(
            "POST /v1/jobs/{id}/sessions/{name}/input",
            USER,
            200,
            json(SessionInput.class),
            json(SessionView.class),
            "Give a session input, or its window's size",
            Parameter.JOB_HOST),
    WAIT_FOR_SESSION(
            "GET /v1/jobs/{id}/sessions/{name}/wait",
            USER,
            200,
            NONE,
            json(SessionView.class),
            "Wait up to 10 s for a session's output or its end",
            Parameter.JOB_HOST,
            Parameter.STDOUT_OFFSET,
            Parameter.STDERR_OFFSET),
    CLOSE_SESSION(
            "DELETE /v1/jobs/{id}/sessions/{name}",
            USER,
            204,
            NONE,
            NONE,
            "End a session, hanging up on its command",
            Parameter.JOB_HOST),
    ADD_QUEUE("POST /v1/queues", OPERATOR, 201, json(QueueSpec.class), json(QueueView.class), "Add a queue"),
    LIST_QUEUES("GET /v1/queues", VIEWER, 200, NONE, page(QueueView.class), "List queues", LIMIT, CURSOR),
    SHOW_QUEUE("GET /v1/queues/{name}", VIEWER, 200, NONE, json(QueueView.class), "Show a queue"),
    SET_QUEUE(
            "PUT /v1/queues/{name}",
            OPERATOR,
            200,
            json(QueueSpec.class),
            json(QueueView.class),
            "Add or replace a queue"),
    ALTER_QUEUE(
            "POST /v1/queues/{name}/alter",
            OPERATOR,
            200,
            Body.ANY_JSON,
            json(QueueView.class),
            "Change the fields of a queue that a JSON merge patch names; null takes one away"),
    DELETE_QUEUE("DELETE /v1/queues/{name}", OPERATOR, 204, NONE, NONE, "Delete a queue that has no jobs"),
    LIST_QUOTAS(
            "GET /v1/quotas",
            VIEWER,
            200,
            NONE,
            page(QuotaView.class),
            "List users' quotas and shares, with what they have",
            LIMIT,
            CURSOR),
    SHOW_QUOTA(
            "GET /v1/quotas/{name}",
            VIEWER,
            200,
            NONE,
            json(QuotaSpec.class),
            "Show what has been set for one user, or as the default"),
    SET_QUOTA(
            "PUT /v1/quotas/{name}",
            OPERATOR,
            200,
            json(QuotaSpec.class),
            json(QuotaSpec.class),
            "Replace a user's quota, or the one named default"),
    ALTER_QUOTA(
            "POST /v1/quotas/{name}/alter",
            OPERATOR,
            200,
            Body.ANY_JSON,
            json(QuotaSpec.class),
            "Change the fields of a quota that a JSON merge patch names; null takes one away"),
    SHOW_SETTINGS("GET /v1/settings", VIEWER, 200, NONE, json(SettingsSpec.class), "Show the cluster's settings"),
    CHANGE_SETTINGS(
            "POST /v1/settings",
            OPERATOR,
            200,
            json(SettingsSpec.class),
            json(SettingsSpec.class),
            "Change some of the cluster's settings"),
    USAGE(
            "GET /v1/usage",
            VIEWER,
            200,
            NONE,
            page(UsageTotalView.class),
            "What jobs and VMs were given and used",
            Parameter.BY,
            Parameter.FROM,
            Parameter.TO,
            Parameter.USER,
            LIMIT,
            CURSOR),

    CREATE_VM(
            "POST /v1/vms",
            USER,
            201,
            json(VmSpec.class),
            json(VmView.class),
            "Create a VM, which boots when there is room"),
    LIST_VMS(
            "GET /v1/vms",
            VIEWER,
            200,
            NONE,
            page(VmView.class),
            "List VMs",
            LIMIT,
            CURSOR,
            Parameter.ORDER,
            STATE,
            NAME,
            HOST,
            Parameter.OWNER),
    SHOW_VM("GET /v1/vms/{id}", VIEWER, 200, NONE, json(VmView.class), "Show a VM, by id or unique name"),
    WAIT_FOR_VM(
            "GET /v1/vms/{id}/wait",
            VIEWER,
            200,
            NONE,
            json(VmView.class),
            "Wait until a VM has settled, or is in one of the states",
            STATE,
            OPERATION,
            TIMEOUT),
    VM_EVENTS("GET /v1/vms/{id}/events", VIEWER, 200, NONE, page(EventView.class), "A VM's history", LIMIT, CURSOR),
    VM_CONSOLE_LOG(
            "GET /v1/vms/{id}/console-log",
            VIEWER,
            200,
            NONE,
            TEXT,
            "What a guest wrote to its serial port",
            FOLLOW,
            OFFSET),
    VM_CONSOLE_INPUT(
            "POST /v1/vms/{id}/console-input",
            USER,
            204,
            json(ConsoleInput.class),
            NONE,
            "Type on a guest's serial port"),
    WHY_VM("GET /v1/vms/{id}/why", USER, 200, NONE, json(WhyView.class), "Why a VM waits for a host"),
    START_VM("POST /v1/vms/{id}/start", USER, 200, NONE, json(VmView.class), "Boot a stopped or failed VM"),
    STOP_VM(
            "POST /v1/vms/{id}/stop",
            USER,
            200,
            json(VmStop.class),
            json(VmView.class),
            "Stop a VM, keeping its disks"),
    REBOOT_VM(
            "POST /v1/vms/{id}/reboot",
            USER,
            200,
            json(VmStop.class),
            json(VmView.class),
            "Stop a guest and boot it again, in its slot"),
    SUSPEND_VM("POST /v1/vms/{id}/suspend", USER, 200, NONE, json(VmView.class), "Pause a guest, which keeps its slot"),
    RESUME_VM("POST /v1/vms/{id}/resume", USER, 200, NONE, json(VmView.class), "Let a suspended guest go on"),
    HOLD_VM("POST /v1/vms/{id}/hold", USER, 200, NONE, json(VmView.class), "Keep a pending VM from starting"),
    RELEASE_VM("POST /v1/vms/{id}/release", USER, 200, NONE, json(VmView.class), "Put a held VM in the queue"),
    RESIZE_VM(
            "POST /v1/vms/{id}/resize",
            USER,
            200,
            json(VmResize.class),
            json(VmView.class),
            "Change the size of a stopped VM"),
    SET_VM(
            "POST /v1/vms/{id}/set",
            OPERATOR,
            200,
            json(VmChange.class),
            json(VmView.class),
            "Say whether a VM is a router, whose cards are not filtered"),
    MIGRATE_VM(
            "POST /v1/vms/{id}/migrate",
            USER,
            200,
            json(VmMigrate.class),
            json(VmView.class),
            "Move a running guest to another host"),
    SAVE_DISK(
            "POST /v1/vms/{id}/save-disk",
            USER,
            200,
            json(VmSaveDisk.class),
            json(VmView.class),
            "Make an image from a stopped VM's disk"),
    TAKE_SNAPSHOT(
            "POST /v1/vms/{id}/snapshots",
            USER,
            200,
            json(SnapshotSpec.class),
            json(VmView.class),
            "Take a snapshot of a VM's disks"),
    LIST_SNAPSHOTS(
            "GET /v1/vms/{id}/snapshots",
            VIEWER,
            200,
            NONE,
            page(SnapshotView.class),
            "List a VM's snapshots",
            LIMIT,
            CURSOR),
    REVERT_VM(
            "POST /v1/vms/{id}/snapshots/{name}/revert",
            USER,
            200,
            NONE,
            json(VmView.class),
            "Put the disks back as they were; a running guest boots again"),
    DELETE_SNAPSHOT("DELETE /v1/vms/{id}/snapshots/{name}", USER, 200, NONE, json(VmView.class), "Delete a snapshot"),
    DELETE_VM("POST /v1/vms/{id}/delete", USER, 200, NONE, json(VmView.class), "Kill a VM and remove its disks"),
    REMOVE_VM("DELETE /v1/vms/{id}", USER, 200, NONE, json(VmView.class), "The same as the delete action"),

    ADD_IMAGE(
            "POST /v1/images",
            USER,
            201,
            BYTES,
            json(ImageView.class),
            "Upload a qcow2 or raw image under a name",
            NAME,
            SHA256,
            Parameter.SHARED),
    LIST_IMAGES(
            "GET /v1/images",
            VIEWER,
            200,
            NONE,
            page(ImageView.class),
            "List the caller's images and the shared ones or, as an operator, all",
            LIMIT,
            CURSOR),
    SHOW_IMAGE(
            "GET /v1/images/{name}",
            VIEWER,
            200,
            NONE,
            json(ImageView.class),
            "Show the caller's image of that name, or else the shared one",
            Parameter.OWNER),
    SHARE_IMAGE(
            "POST /v1/images/{name}/share",
            USER,
            200,
            NONE,
            json(ImageView.class),
            "Let every user see and boot an image",
            Parameter.OWNER),
    UNSHARE_IMAGE(
            "POST /v1/images/{name}/unshare",
            USER,
            200,
            NONE,
            json(ImageView.class),
            "Make an image private again",
            Parameter.OWNER),
    DELETE_IMAGE("DELETE /v1/images/{name}", USER, 204, NONE, NONE, "Delete an image that no VM uses", Parameter.OWNER),

    ADD_NETWORK("POST /v1/networks", OPERATOR, 201, json(NetworkSpec.class), json(NetworkView.class), "Add a network"),
    LIST_NETWORKS("GET /v1/networks", VIEWER, 200, NONE, page(NetworkView.class), "List networks", LIMIT, CURSOR),
    SHOW_NETWORK("GET /v1/networks/{name}", VIEWER, 200, NONE, json(NetworkView.class), "Show a network"),
    LIST_ADDRESSES(
            "GET /v1/networks/{name}/addresses",
            VIEWER,
            200,
            NONE,
            page(AddressView.class),
            "List a network's leased addresses",
            LIMIT,
            CURSOR),
    SET_NETWORK_USERS(
            "POST /v1/networks/{name}/set-users",
            OPERATOR,
            200,
            json(UserList.class),
            json(NetworkView.class),
            "Say who may put a VM on a network"),
    DELETE_NETWORK("DELETE /v1/networks/{name}", OPERATOR, 204, NONE, NONE, "Delete a network that no VM is on"),
    LIST_DATASTORES(
            "GET /v1/datastores",
            VIEWER,
            200,
            NONE,
            page(DatastoreView.class),
            "List the datastores, with their size, use and promises",
            LIMIT,
            CURSOR),

    CREATE_LOCKSPACE(
            "POST /v1/lockspaces",
            OPERATOR,
            201,
            json(LockspaceSpec.class),
            json(LockspaceView.class),
            "Format a lockspace, or adopt one"),
    LIST_LOCKSPACES(
            "GET /v1/lockspaces", VIEWER, 200, NONE, page(LockspaceView.class), "List lockspaces", LIMIT, CURSOR),
    SHOW_LOCKSPACE(
            "GET /v1/lockspaces/{name}",
            VIEWER,
            200,
            NONE,
            json(LockspaceView.class),
            "Show a lockspace, with its members and its latest scan"),
    LOCKSPACE_EVENTS(
            "GET /v1/lockspaces/{name}/events",
            VIEWER,
            200,
            NONE,
            page(EventView.class),
            "A lockspace's history",
            LIMIT,
            CURSOR),
    DELETE_LOCKSPACE(
            "DELETE /v1/lockspaces/{name}",
            OPERATOR,
            204,
            NONE,
            NONE,
            "Forget a lockspace that has no leases and no hosts"),
    SET_FENCING(
            "POST /v1/lockspaces/{name}/set-fencing",
            OPERATOR,
            200,
            json(FencingSpec.class),
            json(LockspaceView.class),
            "Say whether takeover needs a watchdog"),
    JOIN_LOCKSPACES(
            "POST /v1/hosts/{host}/join-lockspaces",
            OPERATOR,
            200,
            json(JoinLockspacesSpec.class),
            page(MemberView.class),
            "Have a host join lockspaces"),
    LEAVE_LOCKSPACES(
            "POST /v1/hosts/{host}/leave-lockspaces",
            OPERATOR,
            200,
            json(LeaveLockspacesSpec.class),
            page(MemberView.class),
            "Have a host leave lockspaces"),
    CREATE_LEASE(
            "POST /v1/leases",
            OPERATOR,
            201,
            json(LeaseSpec.class),
            json(LeaseView.class),
            "Format a lease, or adopt one"),
    LIST_LEASES("GET /v1/leases", VIEWER, 200, NONE, page(LeaseView.class), "List leases", LIMIT, CURSOR),
    SHOW_LEASE(
            "GET /v1/leases/{lockspace}/{name}",
            VIEWER,
            200,
            NONE,
            json(LeaseView.class),
            "Show a lease, with its holders"),
    SET_LEASE_USERS(
            "POST /v1/leases/{lockspace}/{name}/set-users",
            OPERATOR,
            200,
            json(UserList.class),
            json(LeaseView.class),
            "Say whose work may take a lease"),
    DELETE_LEASE(
            "DELETE /v1/leases/{lockspace}/{name}",
            OPERATOR,
            204,
            NONE,
            NONE,
            "Forget a lease that no job or VM names"),

    LIST_HOSTS("GET /v1/hosts", VIEWER, 200, NONE, page(HostView.class), "List hosts", LIMIT, CURSOR, STATE),
    SHOW_HOST("GET /v1/hosts/{host}", VIEWER, 200, NONE, json(HostView.class), "Show a host"),
    HOST_EVENTS(
            "GET /v1/hosts/{host}/events", VIEWER, 200, NONE, page(EventView.class), "A host's history", LIMIT, CURSOR),
    DRAIN_HOST(
            "POST /v1/hosts/{host}/drain",
            OPERATOR,
            200,
            json(HostDrain.class),
            json(HostView.class),
            "Give a host no more work, and perhaps evict what is left at a deadline"),
    RESUME_HOST(
            "POST /v1/hosts/{host}/resume",
            OPERATOR,
            200,
            NONE,
            json(HostView.class),
            "End a host's drain, and forgive its failed launches"),
    WAKE_HOST(
            "POST /v1/hosts/{host}/wake",
            OPERATOR,
            200,
            NONE,
            json(HostView.class),
            "Wake a host that is asleep or down"),
    DECLARE_HOST_OFF(
            "POST /v1/hosts/{host}/declare-off",
            OPERATOR,
            200,
            NONE,
            json(HostView.class),
            "Vouch that a silent host is powered off, so that its work is over"),
    REMOVE_HOST("DELETE /v1/hosts/{host}", OPERATOR, 204, NONE, NONE, "Remove a host that is not up and has no work"),
    REVOKE_HOST(
            "POST /v1/hosts/{host}/revoke",
            OPERATOR,
            204,
            NONE,
            NONE,
            "End a host's credential, its link and the tokens of its Unix users"),
    NOTE_HOST(
            "POST /v1/hosts/{host}/note",
            OPERATOR,
            200,
            json(HostNote.class),
            json(HostView.class),
            "Leave a note on a host"),
    LABEL_HOST(
            "POST /v1/hosts/{host}/label",
            OPERATOR,
            200,
            json(LabelChange.class),
            json(HostView.class),
            "Give a host labels, or take some away"),
    INVITE(
            "POST /v1/invitations",
            OPERATOR,
            201,
            json(InvitationSpec.class),
            json(InvitationView.class),
            "Make a token with which hosts can join"),
    LIST_INVITATIONS(
            "GET /v1/invitations",
            OPERATOR,
            200,
            NONE,
            page(InvitationView.class),
            "List the invitations that are still open",
            LIMIT,
            CURSOR),
    REVOKE_INVITATION(
            "DELETE /v1/invitations/{id}",
            OPERATOR,
            204,
            NONE,
            NONE,
            "Revoke an invitation; hosts that have joined stay"),

    LIST_SLOTS(
            "GET /v1/slots",
            VIEWER,
            200,
            NONE,
            page(SlotView.class),
            "List the claimed slots, and each host's lowest free one",
            LIMIT,
            CURSOR,
            HOST),
    SHOW_SLOT(
            "GET /v1/slots/{host}/{number}",
            VIEWER,
            200,
            NONE,
            json(SlotView.class),
            "Show a slot, with its processes and recent samples"),
    SLOT_EVENTS(
            "GET /v1/slots/{host}/{number}/events",
            VIEWER,
            200,
            NONE,
            page(EventView.class),
            "A slot's history",
            LIMIT,
            CURSOR),

    LIST_POLICIES(
            "GET /v1/policies", VIEWER, 200, NONE, page(PolicyView.class), "List the owners' policies", LIMIT, CURSOR),
    SHOW_POLICY(
            "GET /v1/policies/{target}",
            VIEWER,
            200,
            NONE,
            json(PolicyView.class),
            "Show the policy for default, host:NAME, label:KEY or label:KEY=VALUE"),
    SET_POLICY(
            "PUT /v1/policies/{target}",
            OPERATOR,
            200,
            json(PolicySpec.class),
            json(PolicyView.class),
            "Set or replace a policy"),
    DELETE_POLICY("DELETE /v1/policies/{target}", OPERATOR, 204, NONE, NONE, "Delete a policy"),

    SHOW_SCHEDULER("GET /v1/scheduler", VIEWER, 200, NONE, json(SchedulerView.class), "Show the scheduler"),
    PAUSE_SCHEDULER(
            "POST /v1/scheduler/pause",
            OPERATOR,
            200,
            NONE,
            json(SchedulerView.class),
            "Place nothing more until it is resumed"),
    RESUME_SCHEDULER("POST /v1/scheduler/resume", OPERATOR, 200, NONE, json(SchedulerView.class), "Place work again"),
    WHOAMI("GET /v1/whoami", VIEWER, 200, NONE, json(UserView.class), "Show the caller"),
    ADD_USER("POST /v1/users", ADMIN, 201, json(UserSpec.class), json(UserView.class), "Add a user"),
    LIST_USERS("GET /v1/users", ADMIN, 200, NONE, page(UserView.class), "List users", LIMIT, CURSOR),
    SHOW_USER("GET /v1/users/{name}", ADMIN, 200, NONE, json(UserView.class), "Show a user"),
    SET_ROLE(
            "POST /v1/users/{name}/set-role",
            ADMIN,
            200,
            json(RoleChange.class),
            json(UserView.class),
            "Change a user's role"),
    DELETE_USER("DELETE /v1/users/{name}", ADMIN, 204, NONE, NONE, "Remove a user and their tokens, and shut them out"),
    SHUT_OUT(
            "POST /v1/users/{name}/shut-out",
            ADMIN,
            204,
            NONE,
            NONE,
            "Give a Unix account no token from any host, until it is added as a user"),
    LIST_SHUT_OUT(
            "GET /v1/shut-out",
            ADMIN,
            200,
            NONE,
            page(ShutOutView.class),
            "List the Unix accounts that are shut out",
            LIMIT,
            CURSOR),

    CREATE_TOKEN(
            "POST /v1/tokens",
            VIEWER,
            201,
            json(TokenSpec.class),
            json(TokenView.class),
            "Make a token for the caller or, as an admin, for anyone"),
    LIST_TOKENS(
            "GET /v1/tokens",
            VIEWER,
            200,
            NONE,
            page(TokenView.class),
            "List the caller's tokens or, as an admin, everyone's",
            LIMIT,
            CURSOR),
    REVOKE_TOKEN("DELETE /v1/tokens/{id}", VIEWER, 204, NONE, NONE, "Revoke a token, and those that were made with it"),
    ROTATE_KEYS("POST /v1/keys/rotate", ADMIN, 204, NONE, NONE, "Replace the cluster's keys"),
    CREATE_LOGIN(
            "POST /v1/logins",
            VIEWER,
            201,
            NONE,
            json(LoginView.class),
            "Make the secret of a login link, which can be redeemed once"),
    REDEEM_LOGIN(
            "POST /v1/logins/redeem",
            Access.LOGIN,
            201,
            NONE,
            json(LoginView.class),
            "Exchange a login link's secret, sent as the bearer token, for a token of its maker's"),

    AUDIT(
            "GET /v1/audit",
            ADMIN,
            200,
            NONE,
            page(AuditView.class),
            "Who changed users, tokens, hosts' credentials, images and networks, oldest first",
            LIMIT,
            CURSOR),
    DOCTOR("GET /v1/doctor", OPERATOR, 200, NONE, page(Finding.class), "Check the cluster, or one host", HOST),
    FEED(
            "GET /v1/events",
            VIEWER,
            200,
            NONE,
            EVENTS,
            "The cluster's feed: each event's id is its position, and its data an Event",
            AFTER,
            FOLLOW),

    AGENT_JOIN(
            "POST /v1/agents/{host}/join",
            INVITED,
            204,
            json(JoinSpec.class),
            NONE,
            "Have a host's new credential accepted"),
    AGENT_CHECK("GET /v1/agents/{host}", AGENT, 204, NONE, NONE, "Check a host's credential"),
    AGENT_VOUCH(
            "POST /v1/agents/{host}/users/{name}/token",
            AGENT,
            201,
            NONE,
            json(VoucherView.class),
            "Get a short-lived token for one of the host's Unix accounts",
            Parameter.ORDINARY),
    AGENT_LINK("GET /v1/agents/{host}/link", AGENT, 101, NONE, NONE, "An agent's WebSocket"),
    AGENT_SAVED_DISK(
            "PUT /v1/agents/{host}/vms/{id}/saved-disks/{number}",
            AGENT,
            204,
            BYTES,
            NONE,
            "Hand over the disk that an operation saves"),
    AGENT_INPUTS(
            "GET /v1/agents/{host}/jobs/{id}/attempts/{number}/inputs",
            AGENT,
            200,
            NONE,
            BYTES,
            "The input archives of one of the host's jobs, end to end"),
    AGENT_OUTPUTS(
            "PUT /v1/agents/{host}/jobs/{id}/attempts/{number}/outputs",
            AGENT,
            204,
            BYTES,
            NONE,
            "Hand over the outputs of one of the host's jobs"),
    AGENT_IMAGE(
            "GET /v1/agents/{host}/images/{sha256}",
            AGENT,
            200,
            NONE,
            BYTES,
            "The bytes of an image that one of the host's VMs uses");

    final String method;
    final String path;
    final Access access;
    final int status;
    final Body takes;
    final Body gives;
    final String summary;
    final List<Parameter> parameters;
    private final List<String> segments;

    Route(String line, Access access, int status, Body takes, Body gives, String summary, Parameter... parameters) {
        this.method = line.substring(0, line.indexOf(' '));
        this.path = line.substring(line.indexOf(' ') + 1);
        this.access = access;
        this.status = status;
        this.takes = takes;
        this.gives = gives;
        this.summary = summary;
        this.parameters = List.of(parameters);
        this.segments = List.of(path.substring(1).split("/"));
    }

    boolean takesIdempotencyKey() {
        return this == SUBMIT_JOB || this == CREATE_VM;
    }

    boolean mayOmitBody() {
        return EnumSet.of(STOP_VM, REBOOT_VM, MIGRATE_VM, DRAIN_HOST, CREATE_TOKEN, INVITE)
                .contains(this);
    }

    boolean matches(List<String> given) {
        boolean same = given.size() == segments.size();
        for (int i = 0; same && i < given.size(); i++) {
            same = segments.get(i).startsWith("{") || segments.get(i).equals(given.get(i));
        }
        return same;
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
