"""Jobs on three hosts that share only the run's folder, under each launcher."""

import re
import shlex
import shutil
import signal

import hosts
import pytest
from harness import SHORT_TIMEOUT, line_of, wait_until

SPREAD = "programs/cluster/spread.c"
pytestmark = pytest.mark.skipif(not hosts.available(), reason="needs root, namespaces and iproute2")
every_stack = pytest.mark.every_stack

SLURM_CONF = """ClusterName=test
SlurmctldHost=login
AuthType=auth/none
CredType=cred/none
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
StateSaveLocation=/dev/shm/slurm
SlurmdSpoolDir=/dev/shm/slurm
SlurmctldPidFile=/dev/shm/slurmctld.pid
SlurmdPidFile=/dev/shm/slurmd.pid
TmpFS=/dev/shm
ReturnToService=2
KillWait=2
SchedulerParameters=bf_interval=1
NodeName=node[1-3] CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


@pytest.fixture(scope="module")
def machines(stack):
    machines = hosts.Hosts(stack.environment())
    try:
        machines.boot()
        yield machines
    finally:
        machines.shut_down()


class Cluster:
    def __init__(self, jobs, machines):
        self.jobs, self.machines = jobs, machines

    def launcher(self, ranks_a_host=1):
        stack, ssh = self.jobs.stack, self.machines.ssh
        places = ",".join(f"{name}:{ranks_a_host}" for name in hosts.NODES)
        if stack.open_mpi:
            return [*stack.launcher(3 * ranks_a_host), "--host", places, "--mca", "plm_rsh_agent", ssh]
        return [*stack.launcher(3 * ranks_a_host), "-hosts", places, "-launcher", "ssh", "-launcher-exec", ssh]

    def start(self, command, env=None):
        return self.jobs.start([*self.machines.on("login"), *command], {**hosts.NETWORK, **(env or {})})

    def start_run(self, launcher, way, timeout="30", on_hang="abort", env=None, script=False, source=SPREAD):
        options = ["--json", self.jobs.next_stem().with_suffix(".json"), "--timeout", timeout, "--on-hang", on_hang]
        command = [*map(str, launcher), *self.jobs.stack.program(source), way]
        command = ["sh", "-c", shlex.join(command)] if script else command
        return self.start([self.jobs.rollcall, "run", *options, "--", *command], env)

    def leftovers(self):
        script = "ls /dev/shm | grep ^rollcall-; for pid in {}; do cat /proc/$pid/comm; done 2>/dev/null; true"
        texts = [
            self.machines.shell(name, script.format(" ".join(map(str, self.machines.processes(name)))))
            for name in hosts.NODES
        ]
        return re.findall(r"rollcall\S*|spread", " ".join(texts))


@pytest.fixture
def cluster(jobs, machines):
    cluster = Cluster(jobs, machines)
    yield cluster
    wait_until(lambda: not cluster.leftovers(), 20)


@pytest.fixture(scope="module")
def slurm(stack, machines):
    if not (shutil.which("slurmctld") and shutil.which("slurmd") and stack.suffix):
        pytest.skip("needs Debian's Slurm, and an MPI that is built for it")
    configuration = machines.folder / "slurm.conf"
    configuration.write_text(SLURM_CONF)
    # The plugin for version 2 would ask systemd for a control group.
    (machines.folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    start = f"mkdir -p /dev/shm/slurm; SLURM_CONF={configuration} {{}} >/dev/null 2>&1"
    machines.shell("login", start.format("slurmctld"))
    for name in hosts.NODES:
        machines.shell(name, start.format("slurmd"))
    idle = f"SLURM_CONF={configuration} sinfo -h -t idle -r -o %D; true"
    wait_until(lambda: machines.shell("login", idle).strip() == "3", 60)
    mpi = "pmix" if stack.open_mpi else "pmi2"
    return ["env", f"SLURM_CONF={configuration}", "srun", f"--mpi={mpi}", "--nodes=3", "--ntasks=3"]


def assert_skip_is_found(result):
    first = result.assert_finding("missing-collective", at=(SPREAD, "skipped"))
    assert [group["ranks"] for group in first["groups"]] == ["0-1", "2"]
    assert (result.status, len(result.faults)) == (124, 1), result.err


def test_a_fault_on_another_host_is_found_and_the_job_ended(cluster):
    assert_skip_is_found(cluster.start_run(cluster.launcher(), "skips").finish())


@every_stack
def test_a_python_exception_on_another_host_is_named(cluster):
    source = "programs/causes/leaves.py"
    result = cluster.start_run(cluster.launcher(), "raises-uncaught", source=source).finish()
    result.assert_finding("exception", at=(source, "raised"), says=["^rank 1 raised KeyError"])
    assert len(result.faults) == 1, result.err


@every_stack
def test_two_launches_on_one_port_are_two_jobs_on_every_host(cluster):
    if cluster.jobs.stack.open_mpi:
        pytest.skip("only Hydra's jobs are known by a port")
    launch = shlex.join([*map(str, cluster.launcher()), *cluster.jobs.stack.program(SPREAD)])
    options = ["--json", cluster.jobs.next_stem().with_suffix(".json"), "--on-hang", "abort-deadlock"]
    command = [cluster.jobs.rollcall, "run", *options, "--", "sh", "-c", f"{launch} plain; {launch} skips"]
    assert_skip_is_found(cluster.start(command, {"MPIEXEC_PORT_RANGE": "21700:21799"}).finish())


@every_stack
def test_under_srun(cluster, slurm):
    cluster.start_run(slurm, "plain").finish().assert_clean()
    assert_skip_is_found(cluster.start_run(slurm, "skips").finish())


@every_stack
def test_the_components_of_a_heterogeneous_job_are_one_job(cluster, slurm):
    if cluster.jobs.stack.open_mpi:
        pytest.skip("one MPI is enough for Slurm's own variables")
    launcher = [*slurm[:-2], "--nodes=1", "--ntasks=1", ":", "--nodes=2", "--ntasks=2"]
    result = cluster.start_run(launcher, "plain").finish()
    result.assert_clean()
    assert result.report["ranks"] == 3
    assert_skip_is_found(cluster.start_run(launcher, "skips").finish())


@every_stack
def test_preloaded_for_every_user_under_srun(cluster, slurm):
    jobs = cluster.jobs
    site = {"LD_PRELOAD": str(jobs.library), "ROLLCALL_ONLY_FAULTS": "1", "ROLLCALL_ON_HANG": "abort-deadlock"}
    site |= {"HOME": str(jobs.folder), "ROLLCALL_DIR": "~/logs"}

    def srun(*command):
        return cluster.start(["env", *(f"{name}={value}" for name, value in site.items()), *slurm, *command]).finish()

    plain = srun("grep", "-c", "-m1", "librollcall", "/proc/self/maps")
    assert (plain.out, plain.err, cluster.leftovers(), (jobs.folder / "logs").exists()) == ("1\n" * 3, "", [], False)
    healthy = srun(*jobs.stack.program(SPREAD), "plain")
    assert (healthy.status, "rollcall" in healthy.err) == (0, False), healthy.err
    wait_until(lambda: not cluster.leftovers())
    assert list((jobs.folder / "logs").rglob("*")) == []
    assert srun(*jobs.stack.program(SPREAD), "skips").err.count("rollcall: error") == 1
    jobs.report(jobs.folder / "logs").assert_finding("missing-collective", at=(SPREAD, "skipped"))


@every_stack
def test_tasks_that_srun_starts_without_mpi_may_be_meant_to_be_apart(cluster, slurm):
    if cluster.jobs.stack.open_mpi:
        pytest.skip("Open MPI refuses to start so")
    result = cluster.start_run([*slurm, "--mpi=none"], "plain").finish()
    result.assert_finding("wrong-launcher", "warning", says=["--ignore"])


@every_stack
@pytest.mark.parametrize(
    ("options", "env"),
    [(["-x", "OWN"], {}), (["--mca", "mca_base_env_list", "OWN"], {}), ([], {"OMPI_MCA_mca_base_env_list": "OWN"})],
    ids=["x", "list-as-option", "list-as-variable"],
)
def test_open_mpi_passes_on_the_users_variables_and_ours(cluster, options, env):
    if not cluster.jobs.stack.open_mpi:
        pytest.skip("other launchers pass every variable on")
    running = cluster.start_run([*cluster.launcher(), *options], "plain", env={"OWN": "kept", **env}, script=True)
    result = running.finish()
    result.assert_clean()
    assert (result.out, result.report["ranks"]) == ("OWN=kept\n", 3)


@pytest.mark.parametrize(("way", "says"), [("plain", "no fault found; 3 ranks"), ("skips", "rollcall: error")])
def test_with_the_preload_alone_one_host_reports_for_all(cluster, way, says):
    settings = ["env", f"LD_PRELOAD={cluster.jobs.library}", "ROLLCALL_ON_HANG=abort"]
    result = cluster.start([*cluster.launcher(), *settings, *cluster.jobs.stack.program(SPREAD), way]).finish()
    assert result.err.count(says) == 1, result.err


def test_a_stack_is_taken_on_another_host_whatever_its_clock_says(cluster):
    result = cluster.start_run(cluster.launcher(), "sleeps", timeout=SHORT_TIMEOUT).finish()
    result.assert_finding("stall", "warning", (SPREAD, "sleeps"), [r"waited \d+(\.\d)? s .* for rank 2"])


@every_stack
def test_a_killed_rank_is_told_from_those_ended_on_other_hosts(cluster):
    result = cluster.start_run(cluster.launcher(), "dies").finish()
    result.assert_finding("rank-died", at=(SPREAD, "last"), says=["^rank 2 was killed", "on node3"])


def test_a_frozen_host_is_listed_as_silent(cluster):
    running = cluster.start_run(cluster.launcher(), "works", timeout=SHORT_TIMEOUT, on_hang="report")
    wait_until(lambda: running.text(".out") and len(list(cluster.jobs.folder.glob("rollcall-logs/*/*.node"))) == 3)
    cluster.machines.send("node2", signal.SIGSTOP)
    try:
        notices = wait_until(lambda: re.search("(?s).*did not answer.*Logs:", running.text(".err")))[0]
    finally:
        cluster.machines.send("node2", signal.SIGCONT)
    assert "1 host did not answer, so nothing is known of rank 1: node2" in notices
    assert f"spread.c:{line_of(SPREAD, 'works')}" in notices
    assert "rollcall: error" not in notices
    (cluster.jobs.folder / "go").touch()
    result = running.finish()
    result.assert_clean()
    assert "a stall cleared by itself" in result.err


def test_files_grow_with_hosts_and_not_with_ranks(cluster):
    running = cluster.start_run(cluster.launcher(2), "works")
    wait_until(lambda: len(list(cluster.jobs.folder.glob("rollcall-logs/*/*.node"))) == 3)
    wait_until(lambda: running.text(".out"))
    (cluster.jobs.folder / "go").touch()
    running.finish().assert_clean()
    assert len(list(cluster.jobs.folder.glob("rollcall-logs/*/*.log"))) == 3
