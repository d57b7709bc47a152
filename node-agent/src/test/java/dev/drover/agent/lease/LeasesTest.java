package dev.drover.agent.lease;

import static dev.drover.agent.lease.LeaseHost.eventually;
import static dev.drover.agent.lease.LeaseHost.in;
import static dev.drover.protocol.api.MembershipState.FAILED;
import static dev.drover.protocol.api.MembershipState.JOINED;
import static dev.drover.protocol.api.MembershipState.LEFT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.lease.Tenure.State;
import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.load.Processes;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.LockspaceNews.Prepared;
import dev.drover.protocol.agent.LockspaceNews.Scan;
import dev.drover.protocol.agent.LockspaceNews.Standing;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.agent.LockspaceOrder.Leave;
import dev.drover.protocol.api.DiskHost;
import dev.drover.protocol.api.Geometry;
import dev.drover.protocol.api.Holding;
import dev.drover.protocol.api.LeaseArea;
import dev.drover.protocol.api.LeaseUse;
import dev.drover.protocol.api.LockspaceSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

class LeasesTest {
@TempDir Path dir;
private Space space;
private LeaseHost host;

@BeforeEach void open() throws Exception { space = Space.format(dir, "ls"); host = new LeaseHost(dir, "alpha"); }

@AfterEach void close() throws IOException { host.close(); }


@SideBySide void aLeaveFreesTheSlotAndTheFenceExits() throws Exception {
 host.join(space, 3);
 assertThat(space.takenHostIds()).containsExactly(3);
 eventually(() -> host.all(Scan.class).anyMatch(scan -> scan.hosts().equals(List.of(new DiskHost(3, "alpha", 1, "live")))));
 ProcessHandle fence = host.fence().orElseThrow();

 host.leases.obey(new Leave("ls", 2, false));

 assertThat(host.standing(space, LEFT)).isEqualTo(new Standing("ls", 2, LEFT, 1, null, false, List.of()));
 assertThat(space.takenHostIds()).isEmpty();
 eventually(() -> !fence.isAlive());
 host.leases.obey(space.join(1, 3));
 assertThat(host.standing(space, any -> true).state()).as("after a join that was overtaken").isEqualTo(LEFT); }

@SideBySide void aJoinWaitsBehindALeaveAndALeaveCallsOffAJoin() throws Exception {
 host.join(space, 1);
 host.leases.obey(new Leave("ls", 2, false));
 host.leases.obey(space.join(3, 1));
 assertThat(host.standing(space, JOINED)).extracting(Standing::serial, Standing::generation).containsExactly(3L, 2L);

 host.leases.obey(new Leave("ls", 4, false));
 host.standing(space, LEFT);
 host.leases.obey(space.join(5, 1));
 eventually(() -> !space.takenHostIds().isEmpty());
 host.leases.obey(new Leave("ls", 6, false));

 host.standing(space, LEFT);
 assertThat(space.takenHostIds()).isEmpty();
 assertThat(host.all(Standing.class).filter(standing -> standing.serial() % 2 == 0)).noneMatch(standing -> standing.state() == JOINED); }

@SideBySide void aLeaveOfAnUnknownLockspaceIsAnswered() {
 host.leases.obey(new Leave("ls", 7, false));

 assertThat(host.standing(space, LEFT).serial()).isEqualTo(7); }

@SideBySide void aLeaveIsRefusedWhileALeaseIsHeldUnlessItIsForced() throws Exception {
 Tenure tenure = host.join(space, 1).hold(space.exclusive("a"));
 Process holder = host.stubbornHolder(tenure);

 host.leases.obey(new Leave("ls", 2, false));
 assertThat(host.standing(space, standing -> standing.serial() == 2)).isEqualTo(new Standing("ls", 2, JOINED, 1, null, false, List.of(new Holding("ls/a", false, Workload.job("1"), 1))));

 AtomicBoolean freedUnderHolder = new AtomicBoolean();
 Processes all = new Processes(Path.of("/proc"));
 host.leases.obey(new Leave("ls", 3, true));
 host.fault = (area, written) -> freedUnderHolder.compareAndSet(false, written == 0 && all.find(holder.pid()).filter(found -> !found.state().equals("Z")).isPresent());
 host.standing(space, LEFT);
 assertThat(holder.waitFor()).isEqualTo(137);
 assertThat(freedUnderHolder).isFalse();
 assertThat(space.takenHostIds()).isEmpty();
 assertThat(tenure.state()).isEqualTo(State.LOST);
 assertThat(tenure.trouble()).isEqualTo("its host was made to leave lockspace ls"); }

@SideBySide void anExitFreesWhatIsUnusedAndTheNextAgentRejoinsUnasked() throws Exception {
 Space used = Space.format(dir, "used");
 Space left = Space.format(dir, "left");
 Stream.of(space, used, left).forEach(each -> host.leases.obey(each.join(1, 1)));
 Stream.of(space, used, left).forEach(each -> host.standing(each, JOINED));
 Process holder = host.stubbornHolder(host.hold(used.exclusive("a")));
 host.leases.obey(new Leave("left", 2, false));
 host.standing(left, LEFT);

 host.leases.close();
 assertThat(space.takenHostIds()).isEmpty();
 assertThat(used.takenHostIds()).containsExactly(1);
 host.open();

 Tenure tenure = host.leases.inherit("job-1", () -> {}).orElseThrow();
 assertThat(host.standing(space, JOINED).generation()).isEqualTo(2);
 eventually(() -> host.all(Scan.class).filter(scan -> scan.lockspace().equals("used")).count() > 5);
 assertThat(host.standing(used, JOINED)).isEqualTo(new Standing("used", 1, JOINED, 1, null, false, List.of(new Holding("used/a", false, Workload.job("1"), 1))));
 assertThat(host.termed()).doesNotExist();
 assertThat(left.takenHostIds()).isEmpty();
 eventually(tenure::release);
 assertThat(holder.waitFor()).as("what was left under the fence").isEqualTo(137);
 assertThat(used.onDisk("a").free()).isTrue(); }

@SideBySide void anAgentThatShutsDownJoinsNothingAndFreesAll() throws Exception {
 Space unused = Space.format(dir, "unused");
 host.leases.obey(unused.join(1, 1));
 host.join(space, 1).hold(space.exclusive("a"));
 host.leases.close();

 host.open(true);
 eventually(host.leases.inherit("job-1", () -> {}).orElseThrow()::release);
 assertThat(unused.takenHostIds()).isEmpty();
 host.leases.close();

 assertThat(space.takenHostIds()).isEmpty(); }

@SideBySide void aJoinThatFailsSaysWhyAndIsTriedAgain() throws Exception {
 Path away = Files.move(space.file(), dir.resolve("away"));
 host.leases.obey(space.join(1, 1));
 assertThat(host.standing(space, FAILED).reason()).contains(space.file().toString());
 assertThat(space.file()).doesNotExist();
 Tenure tenure = in(State.REFUSED, host.take(space.exclusive("a")));
 assertThat(tenure.hostFault()).isNotNull();

 Files.move(away, space.file());

 assertThat(host.standing(space, JOINED).reason()).isNull(); }

@SideBySide void areasAreFormattedAndAdopted() {
 String path = dir.resolve("new").toString();
 Geometry geometry = new Geometry(512, 1 << 20, 2000);
 assertThat(prepare(new LockspaceOrder.Prepare("new", 1, new LockspaceSpec("new", path, null, null, false, 3, null, 512, null, false)))).isEqualTo(new Prepared("new", 1, null, geometry, 3, List.of()));
 assertThat(prepare(new LockspaceOrder.PrepareLease("new", 2, "x", new LeaseArea(path, 1 << 20), geometry, false)).failure()).isNull();
 assertThat(prepare(new LockspaceOrder.PrepareLease("new", 3, "x", new LeaseArea(path, 1 << 20), geometry, true)).failure()).isNull();
 assertThat(prepare(new LockspaceOrder.PrepareLease("new", 4, "y", new LeaseArea(path, 1 << 20), geometry, false)).failure()).contains(path);
 assertThat(prepare(new LockspaceOrder.Prepare("new", 5, new LockspaceSpec("new", path, null, null, true, null, null, null, null, false))).ioTimeoutSeconds()).isEqualTo(3); }

private Prepared prepare(LockspaceOrder order) {
 host.news.clear();
 host.leases.obey(order);
 eventually(() -> !host.news.isEmpty());
 return (Prepared) host.news.get(0); }

@SideBySide void sharersOnOneHostKeepOthersOutUntilTheLastGoes() throws Exception {
 try (LeaseHost other = new LeaseHost(dir, "beta")) {
  other.leases.obey(space.join(1, 2));
  Tenure first = host.join(space, 1).hold(space.shared("a"));
  Tenure second = host.hold(space.shared("a"));
  other.standing(space, JOINED);
  Tenure local = host.take(space.exclusive("a"));
  assertThat(host.whyWaiting(host.attempt(3))).isEqualTo("Lease ls/a is held by job/1, job/2 on this host.");
  eventually(local::release);
  eventually(first::release);

  Tenure remote = other.take(space.exclusive("a"));
  assertThat(other.whyWaiting(other.attempt(1))).contains("ls/a", "alpha");
  eventually(second::release);

  in(State.HELD, remote); } }

@SideBySide void oneThatWaitsHoldsNoneOfItsLeases() throws Exception {
 try (LeaseHost other = new LeaseHost(dir, "beta")) {
  other.leases.obey(space.join(1, 2));
  Tenure onlyB = host.join(space, 1).hold(space.exclusive("b"));
  other.standing(space, JOINED);
  Tenure both = other.take(space.exclusive("b"), space.exclusive("a"));
  assertThat(other.whyWaiting(other.attempt(1))).contains("ls/b");

  eventually(host.hold(space.exclusive("a"))::release);
  eventually(onlyB::release);

  in(State.HELD, both); } }

@SideBySide void aLeaseThatChangedHandsOrIsDamagedIsRefused() throws Exception {
 List<LeaseUse> uses = List.of(space.exclusive("a"));
 Tenure source = host.join(space, 1).hold(space.exclusive("a"));
 Map<String, Long> versions = host.leases.versions(uses);
 eventually(source::release);
 eventually(in(State.HELD, host.leases.take("in-time", host.attempt(8), uses, versions, () -> {}))::release);

 assertThat(in(State.REFUSED, host.leases.take("late", host.attempt(9), uses, versions, () -> {})).trouble()).contains("changed hands");

 try (FileChannel file = FileChannel.open(space.file(), StandardOpenOption.WRITE)) { file.write(ByteBuffer.allocate(8), space.exclusive("b").area().offsetBytes()); file.force(true); }
 Tenure damaged = in(State.REFUSED, host.take(space.exclusive("b")));
 assertThat(damaged.trouble()).contains(space.file().toString());
 assertThat(damaged.hostFault()).isNull(); }

@SideBySide void whatAnAgentWonAsItDiedIsReleasedByTheNext() throws Exception {
 host.join(space, 1).hold(space.exclusive("b"));
 LeaseArea a = space.exclusive("a").area();
 AtomicBoolean dead = new AtomicBoolean();
 host.fault = (area, written) -> {
  if (area.equals(a) && dead.get()) { throw new InterruptedException(); }
  if (written == a.offsetBytes()) {
   // The ballot has been won, and all that is missing is the leader.
   dead.set(true);
   throw new InterruptedException(); } };
 host.take(space.exclusive("a"));
 eventually(dead::get);
 host.leases.close();
 host.fault = LeaseHost.Fault.NONE;

 host.open();
 host.leases.inherit("job-1", () -> {}).orElseThrow();
 host.leases.releaseUnclaimed();

 try (LeaseHost other = new LeaseHost(dir, "beta")) {
  other.join(space, 2).hold(space.exclusive("a"));
  assertThat(host.standing(space, JOINED).generation()).isEqualTo(1); } }

@SideBySide void storageThatFailsEndsTheHoldersAndOnlyThenIsRejoined() throws Exception {
 Space sound = Space.format(dir, "sound");
 host.leases.obey(sound.join(1, 1));
 Tenure tenure = host.join(space, 1).hold(space.exclusive("a"));
 Process holder = host.stubbornHolder(tenure);
 Tenure bystander = host.hold(sound.exclusive("a"));
 CountDownLatch healed = new CountDownLatch(1);
 host.fault = (area, written) -> { if (area.equals(space.area())) { healed.await(); } };

 assertThat(host.standing(space, FAILED).reason()).contains("was not renewed for 8 s");
 assertThat(host.all(Scan.class)).anyMatch(scan -> scan.lockspace().equals("ls") && scan.ioMillis() > 2000 && scan.renewalAgeMillis() > 4000);
 eventually(() -> Files.exists(host.termed()));
 assertThat(holder.isAlive()).as("during its grace").isTrue();
 assertThat(tenure.state()).isEqualTo(State.LOST);
 assertThat(tenure.guard(LeaseHost.holder(holder))).isFalse();
 healed.countDown();

 assertThat(host.standing(space, JOINED).generation()).isEqualTo(2);
 assertThat(holder.isAlive()).isFalse();
 assertThat(bystander.state()).isEqualTo(State.HELD); }

@SideBySide void aSlotThatIsTakenKillsTheHoldersWithNoGrace() throws Exception {
 Tenure tenure = host.join(space, 1).hold(space.exclusive("a"));
 Process holder = host.stubbornHolder(tenure);
 try (LeaseHost twin = new LeaseHost(Files.createDirectory(dir.resolve("twin")), "alpha")) {
  twin.leases.obey(space.join(1, 1));

  assertThat(holder.waitFor(30, TimeUnit.SECONDS)).isTrue();
  assertThat(host.termed()).doesNotExist();
  assertThat(in(State.LOST, tenure).trouble()).contains("no longer has host id 1"); } }

@SideBySide void withNoAgentTheFenceEndsTheHoldersAndThenItself() throws Exception {
 Process holder = host.stubbornHolder(host.join(space, 1).hold(space.exclusive("a")));
 ProcessHandle fence = host.fence().orElseThrow();
 long before = BootTime.millis();

 host.leases.close();

 assertThat(holder.waitFor(30, TimeUnit.SECONDS)).isTrue();
 assertThat(BootTime.millis() - before).as("8T and the grace").isGreaterThan(14_000);
 assertThat(host.termed()).exists();
 eventually(() -> !fence.isAlive());
 host.open();
 assertThat(host.leases.inherit("job-1", () -> {}).orElseThrow().state()).isEqualTo(State.LOST);
 assertThat(host.standing(space, JOINED).generation()).isEqualTo(2); }

@SideBySide void aFenceThatIsKilledOrFrozenIsReplacedAndKnowsTheHolders() throws Exception {
 Tenure tenure = host.join(space, 1).hold(space.exclusive("a"));
 Process holder = host.stubbornHolder(tenure);
 for (String signal : List.of("KILL", "STOP")) {
  ProcessHandle fence = host.fence().orElseThrow();
  host.start("sh", "-c", "kill -" + signal + " " + fence.pid());
  eventually(() -> host.fence().filter(next -> !next.equals(fence)).isPresent());
  assertThat(tenure.guard(LeaseHost.holder(holder))).isTrue(); }

 host.leases.close();

 eventually(() -> Files.exists(host.termed())); }

@SideBySide void withBothGoneTheNextAgentKillsTheHoldersBeforeItRejoins() throws Exception {
 Process holder = host.stubbornHolder(host.join(space, 1).hold(space.exclusive("a")));
 host.leases.close();
 ProcessHandle fence = host.fence().orElseThrow();
 fence.destroyForcibly();
 eventually(() -> !fence.isAlive());

 host.open();

 assertThat(host.standing(space, JOINED).generation()).isEqualTo(2);
 assertThat(holder.isAlive()).isFalse(); }

@SideBySide void aProcessThatOnlyHasAHoldersPidIsSpared() throws Exception {
 Tenure tenure = host.join(space, 1).hold(space.exclusive("a"));
 Process innocent = host.start("sleep", "100");
 assertThat(tenure.guard(Holder.of(List.of(new ProcessStat.Id(innocent.pid(), 1))))).isTrue();

 eventually(tenure::release);

 assertThat(innocent.waitFor(200, TimeUnit.MILLISECONDS)).isFalse(); }

@SideBySide void theWatchdogIsFedThroughAFencingThatWorksAndThenDisarmed() throws Exception {
 try (StandInWatchdog watchdog = new StandInWatchdog(dir); LeaseHost guarded = new LeaseHost(dir, "beta", watchdog.path)) {
  Process holder = guarded.stubbornHolder(guarded.join(space, 2).hold(space.exclusive("a")));
  assertThat(guarded.standing(space, JOINED).watchdog()).isTrue();
  eventually(watchdog::isArmed);

  guarded.breakStorage();

  assertThat(guarded.standing(space, FAILED).reason()).contains("The cable is out.");
  eventually(() -> !watchdog.isArmed());
  assertThat(holder.waitFor()).isEqualTo(137);
  assertThat(watchdog.hasFired()).isFalse(); } }

@SideBySide void theWatchdogResetsInTimeIfAHolderWillNotDie() throws Exception {
 try (StandInWatchdog watchdog = new StandInWatchdog(dir); LeaseHost guarded = new LeaseHost(dir, "beta", watchdog.path)) {
  // It reads as a cgroup with one process that no signal reaches: Linux has no pid so high.
  Path cgroup = Files.createDirectory(dir.resolve("cgroup"));
  Files.writeString(cgroup.resolve("cgroup.procs"), "99999999\n");
  assertThat(guarded.join(space, 2).hold(space.exclusive("a")).guard(new Holder(List.of("cgroup2=" + cgroup)))).isTrue();
  guarded.leases.close();
  long renewedBy = BootTime.millis();

  try {
   eventually(watchdog::hasFired);
   assertThat(watchdog.resetAt() - renewedBy).as("after the KILL, and by 8T + W").isBetween(14_667L, 18_000L);
  } finally { Files.delete(cgroup.resolve("cgroup.procs")); } } }

@SideBySide void theWatchdogResetsIfTheFenceDiesWithNoAgent() throws Exception {
 try (StandInWatchdog watchdog = new StandInWatchdog(dir); LeaseHost guarded = new LeaseHost(dir, "beta", watchdog.path)) {
  guarded.stubbornHolder(guarded.join(space, 2).hold(space.exclusive("a")));
  guarded.leases.close();

  guarded.fence().orElseThrow().destroyForcibly();

  eventually(watchdog::hasFired); } }

@SideBySide void aWatchdogThatIsNoneFailsTheJoinAndIsNotWritten() throws Exception {
 Path file = Files.writeString(dir.resolve("precious"), "text");
 try (LeaseHost guarded = new LeaseHost(dir, "beta", file)) {
  guarded.leases.obey(space.join(1, 2));

  assertThat(guarded.standing(space, FAILED).reason()).contains(file + " cannot be used, as it is not a watchdog");
  assertThat(file).hasContent("text"); } }
}
