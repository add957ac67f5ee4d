"""Flux, PALS and jsrun, by the variables that they set. The ranks are really started by the stack's own launcher."""

import shlex
import shutil

import pytest
from test_doctor import examine, fact

JOB = "programs/stacks/job.c"
# {} tells two jobs apart. Under Flux and jsrun they have one id, in two allocations.
FLUX = "FLUX_TASK_RANK=%d FLUX_JOB_SIZE=2 FLUX_JOB_ID=fDCB6RV FLUX_JOB_ID_PATH=/fD2e73N{}/fDCB6RV"
JSRUN = "JSM_NAMESPACE_RANK=%d JSM_NAMESPACE_SIZE=2 PMIX_RANK=%d PMIX_NAMESPACE=1 LSB_JOBID=7310{}"
PALS = "PALS_RANKID=%d PALS_NODEID=0 PALS_APID=0f4c1a52-7b6e-4d0c-9a31-5e2f8c7d100{}"
LAUNCHERS = {
    # This instance was started by mpirun, whose variables every one of its jobs inherits.
    "flux-shell": f"{FLUX} PMI_RANK=%d PMI_SIZE=2 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 PMIX_NAMESPACE=outer",
    "palsd": PALS,
    "jsmd": f"{JSRUN} OMPI_COMM_WORLD_RANK=%d OMPI_COMM_WORLD_SIZE=2",
}


@pytest.mark.parametrize("daemon", LAUNCHERS)
def test_a_correct_and_a_faulty_job_are_told_apart(jobs, daemon):
    (disguise,) = jobs.stack.program("programs/stacks/disguise.c", flags=("-shared", "-fPIC"))
    # Each rank has a parent of its own, as on several hosts.
    parent = [shutil.copy("/bin/sh", jobs.folder / daemon), "-c", f'LD_PRELOAD=$LD_PRELOAD:{disguise} "$@"; exit', "-"]
    launch = shlex.join(map(str, [*jobs.stack.launcher(2), *parent, *jobs.stack.program(JOB)]))
    ways = enumerate(["plain", "differs"])
    script = "; ".join(f"DISGUISE='{LAUNCHERS[daemon].format(number)}' {launch} {way}" for number, way in ways)
    result = jobs.start_run(["sh", "-c", script]).finish()
    first = result.assert_finding("argument-mismatch", at=(JOB, "reduces"))
    assert [group["ranks"] for group in first["groups"]] == ["0", "1"]
    assert len(result.faults) == 1 and "2 jobs, 2 ranks" in result.err, result.err


@pytest.mark.parametrize(("settings", "severity"), [(FLUX, "warning"), (PALS, "error")], ids=["flux", "pals"])
def test_ranks_that_never_meet_are_counted_by_the_launchers_variables(jobs, settings, severity):
    (program,) = jobs.stack.program(JOB)
    script = "; ".join(f"{settings.format(0).replace('%d', rank)} {program} plain" for rank in "01")
    result = jobs.start_run(["sh", "-c", script], env={"OMPI_MCA_ess_singleton_isolated": "1"}).finish()
    result.assert_finding("wrong-launcher", severity, says=["started 2 processes"])


@pytest.mark.parametrize(
    ("command", "product", "says"),
    [
        (["flux", "run", "-n", "2"], "Flux", "not with the launcher itself"),
        (["flux", "submit", "-n2"], "Flux", "returns before the job has run"),
        (["jsrun", "-n", "2", "-a", "1"], "LSF", "OMPI_LD_PRELOAD_PREPEND"),
        (["cray/pals/1.4/bin/mpiexec", "--ppn", "2"], "PALS", "not with the launcher itself"),
    ],
)
def test_doctor_knows_them_without_running_them(jobs, command, product, says):
    launcher = jobs.folder / command[0]
    launcher.parent.mkdir(parents=True, exist_ok=True)
    launcher.write_text("#!/bin/sh\ntouch ran\n")
    launcher.chmod(0o755)
    result = examine(jobs, launcher, *command[1:], *jobs.stack.program(JOB))
    assert (result.status, fact(result, "Launcher")[0]) == (0, product)
    assert says in result.out and "MPI calls are recorded" in result.out
    assert not (jobs.folder / "ran").exists()
