#include "devices.h"

#include "cgroups.h"
#include "record.h"

#include <linux/bpf.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

static struct bpf_insn *program;
static unsigned length;

static void add(int code, int to, int from, int offset, int value) {
    program = resize(program, (length + 1) * sizeof *program);
    program[length++] = (struct bpf_insn){.code = code, .dst_reg = to, .src_reg = from, .off = offset, .imm = value};
}

static void add_verdict(bool allowed) {
    add(BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, allowed);
    add(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* cgroup v2 has no files for this. It asks a program, which here refuses the listed character devices and allows all else. */
static bool attach_program(const char *cgroup) {
    enum { KIND = BPF_REG_2, MAJOR, MINOR, LOAD = BPF_LDX | BPF_MEM | BPF_W, SKIP_UNLESS = BPF_JMP | BPF_JNE | BPF_K };
    add(LOAD, KIND, BPF_REG_1, offsetof(struct bpf_cgroup_dev_ctx, access_type), 0);
    add(BPF_ALU | BPF_AND | BPF_K, KIND, 0, 0, 0xffff);
    add(LOAD, MAJOR, BPF_REG_1, offsetof(struct bpf_cgroup_dev_ctx, major), 0);
    add(LOAD, MINOR, BPF_REG_1, offsetof(struct bpf_cgroup_dev_ctx, minor), 0);
    EACH_FIELD(device, "deniedDevice") {
        add(SKIP_UNLESS, KIND, 0, 4, BPF_DEVCG_DEV_CHAR);
        add(SKIP_UNLESS, MAJOR, 0, 3, atoi(device));
        add(SKIP_UNLESS, MINOR, 0, 2, atoi(strchr(device, ':') + 1));
        add_verdict(false);
    }
    add_verdict(true);

    static union bpf_attr load, attach; /* The kernel wants every unused byte to be zero. */
    load.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    load.insns = (uintptr_t)program;
    load.insn_cnt = length;
    load.license = (uintptr_t) "Apache-2.0";
    int loaded = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
    if (loaded < 0) return false;
    int directory = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    attach.target_fd = directory;
    attach.attach_bpf_fd = loaded;
    attach.attach_type = BPF_CGROUP_DEVICE;
    attach.attach_flags = BPF_F_ALLOW_MULTI; /* so that what the site denies above stays denied */
    if (directory < 0 || syscall(SYS_bpf, BPF_PROG_ATTACH, &attach, sizeof attach)) return false;
    close(directory);
    close(loaded);
    return true;
}

/* Each deniedDevice is MAJOR:MINOR, so it need not have a node yet. */
char *deny_devices(const char *cgroup) {
    char *v1_list = text("%s/devices.deny", cgroup);
    if (access(v1_list, F_OK)) return attach_program(cgroup) ? NULL : text("cannot deny devices to %s: %m", cgroup);
    EACH_FIELD(device, "deniedDevice") {
        if (!put(v1_list, text("c %s rwm", device))) return text("cannot deny the device %s to %s: %m", device, cgroup);
    }
    return NULL;
}

/* Tries it on an empty cgroup. */
bool can_deny_devices(const char *parent_cgroup) {
    char *trial = text("%s/trial-%d", parent_cgroup, getpid());
    record_take("deniedDevice=195:0");
    bool works = mkdir(trial, 0755) == 0 && !deny_devices(trial);
    rmdir(trial);
    return works;
}
