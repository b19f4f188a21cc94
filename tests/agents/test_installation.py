"""`hooks wire`, `hooks unwire` and `doctor`."""

import json
import os
import shutil

import pytest

from gmlint.agents.hosts import HOSTS

CLAUDE = ".claude/settings.json"
RUN = "gmlint hooks run"


def run_hooks_command(repo, host="claude", subcommand="wire", **kwargs):
    return repo.run("hooks", subcommand, "--host", host, **kwargs)


@pytest.mark.parametrize("host", HOSTS)
def test_install_is_idempotent_and_uninstall_leaves_nothing(project, host):
    file, initial_entries = project.path / HOSTS[host].settings_path, set(project.path.iterdir())
    assert run_hooks_command(project, host, cwd="tests").status == 0
    first = file.read_bytes()
    assert "already" in run_hooks_command(project, host).out
    assert file.read_bytes() == first
    doctor = project.run("doctor")
    assert doctor.status == 0
    assert f"wired in {HOSTS[host].settings_path}" in doctor.out
    assert project.check().json["findings"] == []
    assert run_hooks_command(project, host, "unwire").status == run_hooks_command(project, host, "unwire").status == 0
    assert set(project.path.iterdir()) == initial_entries


def test_each_layout_is_the_one_its_host_reads(project):
    def install_and_read(host):
        run_hooks_command(project, host)
        return json.loads((project.path / HOSTS[host].settings_path).read_text())

    hook = {"type": "command", "command": RUN}
    assert install_and_read("gemini")["hooks"]["AfterTool"] == [
        {"matcher": "write_file|replace", "hooks": [hook | {"timeout": 60000}]}
    ]
    assert install_and_read("claude")["hooks"]["Stop"] == [{"hooks": [hook | {"timeout": 60}]}]
    edit = {"command": RUN, "matcher": "Write|Delete"}
    events = {"sessionStart": [{"command": RUN}], "postToolUse": [edit], "stop": [{"command": RUN}]}
    assert install_and_read("cursor") == {"version": 1, "hooks": events}
    named = install_and_read("antigravity")["gmlint"]
    assert named["Stop"] == named["PreInvocation"] == named["PostToolUse"][0]["hooks"] == [hook]
    assert install_and_read("copilot")["hooks"]["agentStop"][0]["command"] == f"{RUN} --host copilot --event agentStop"


def test_other_settings_are_preserved_byte_for_byte(project):
    other_entries = [{"hooks": [{"type": "command", "command": f"make lint && {RUN}"}]}, {"hooks": []}]
    settings = {"env": {"NAME": "Zoë"}, "hooks": {"Stop": other_entries, "PreToolUse": other_entries}}
    saved = (json.dumps(settings, indent="\t", ensure_ascii=False) + "\n").replace("\n", "\r\n").encode("utf-8-sig")
    project.write({CLAUDE: saved})
    file = project.path / CLAUDE
    file.chmod(0o600)
    mode = file.stat().st_mode
    run_hooks_command(project)
    assert json.loads(file.read_bytes())["hooks"]["Stop"][:-1] == other_entries
    run_hooks_command(project, subcommand="unwire")
    assert (file.read_bytes(), file.stat().st_mode) == (saved, mode)
    assert os.listdir(file.parent) == ["settings.json"]


def test_adapted_command_is_kept_and_only_it_is_taken_from_a_shared_group(project):
    other, ours = {"command": "notify"}, {"command": f"uv run {RUN}"}
    project.write({CLAUDE: json.dumps({"hooks": {"Stop": [{"hooks": [other, ours]}]}})})
    run_hooks_command(project)
    assert json.loads((project.path / CLAUDE).read_text())["hooks"]["Stop"] == [{"hooks": [other, ours]}]
    run_hooks_command(project, subcommand="unwire")
    assert json.loads((project.path / CLAUDE).read_text()) == {"hooks": {"Stop": [{"hooks": [other]}]}}


@pytest.mark.parametrize("subcommand", ["wire", "unwire"])
@pytest.mark.parametrize(
    "content",
    [b"{", b"// why\n{}", b"[]", b'{"hooks": []}', b'{"hooks": {"Stop": 1}}', b'{"a": 1, "a": 2}', b'{"\xe9": 1}'],
)
def test_file_that_cannot_be_parsed_is_rejected(repo, content, subcommand):
    repo.write({CLAUDE: content})
    result = run_hooks_command(repo, subcommand=subcommand)
    assert result.status == 2
    assert CLAUDE in result.err
    assert (repo.path / CLAUDE).read_bytes() == content


def test_third_party_plugin_is_not_overwritten(repo):
    repo.write({".opencode/plugins/gmlint.js": "export const Mine = 1;\n"})
    assert run_hooks_command(repo, "opencode").status == run_hooks_command(repo, "opencode", "unwire").status == 2


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_symlink_out_of_the_repository_is_rejected(repo, tmp_path):
    (repo.path / ".claude").symlink_to(tmp_path)
    assert run_hooks_command(repo).status == 2
    assert not (tmp_path / "settings.json").exists()


def test_unknown_host_error_lists_the_hosts(repo):
    assert "Did you mean `claude`" in run_hooks_command(repo, "claud").err
    assert "copilot" in repo.run("hooks", "wire").err


def test_doctor_finds_a_partial_installation(project):
    project.write({CLAUDE: json.dumps({"hooks": {"Stop": [{"hooks": [{"command": RUN}]}]}})})
    result = project.run("doctor")
    assert result.status == 1
    assert "`SessionStart` does not call gmlint" in result.out
    run_hooks_command(project)
    assert project.run("doctor").status == 0


def test_doctor_finds_that_a_host_could_not_start_the_hook(project):
    run_hooks_command(project)
    result = project.run("doctor", env={"PATH": os.path.dirname(shutil.which("git"))})
    assert result.status == 1
    assert "not on PATH" in result.out


def test_doctor_finds_a_bad_config_and_a_missing_repository(project, cli):
    project.commit({"gmlint.toml": "fail-onn = 1\n"})
    for result, cause in ((project.run("doctor"), "fail-onn"), (cli("doctor"), "not a git repository")):
        assert result.status == 2
        assert cause in result.out


def test_doctor_names_the_config_that_it_read(project):
    project.commit({".gmlint.toml": 'profile = "strict"\n'})
    assert "no gmlint.toml or [tool.gmlint] at the root, so the defaults: profile standard" in project.run("doctor").out
    project.commit({"pyproject.toml": '[tool.gmlint]\nprofile = "strict"\n'})
    assert "pyproject.toml: profile strict" in project.run("doctor").out
