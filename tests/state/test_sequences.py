"""Seeded runs of commands, hand edits and `git pull` between two team-mates, held against `model.py`.

No edit is lost unless its conflict is named, a second `sync` changes nothing, `undo` is exact, and both machines plan
the same tracked files. For a longer search, set MCPLUMB_TEST_SEEDS=200. A failure prints the steps that led to it.
"""

import itertools
import os
import random
import subprocess
from pathlib import Path

import pytest

from fixtures.client_files import FILES
from tests.state.machines import USER_FILE, Machine, names
from tests.state.model import SETTINGS, TRACKED, Server

SEEDS = int(os.environ.get("MCPLUMB_TEST_SEEDS", "3"))
STEPS = 25
MOST_SERVERS = 4

# With PROBE set it prints what it was given, which is quicker than a handshake. Otherwise it is the witness.
PROBE = '[ -z "$PROBE" ] && exec witness "$@"\necho "$1,$MODE,$LEVEL,$API_TOKEN"'


class Person(Machine):
    def __init__(self, folder, origin, clients):
        super().__init__(folder, origin)
        self.name, self.clients = folder.name, clients
        self.env["API_TOKEN"] = f"shell-of-{self.name}"
        self.install("probe", PROBE)
        if "claude-code" not in clients:
            self.path("~/.claude.json").unlink()

    def running(self, client):
        """The settings and the token of each server that the client would start."""
        found = {}
        for name, launch in self.launches(client).items():
            if Path(launch.command[0]).name == "mcplumb":
                printed = self.execute(launch.command, launch.cwd, launch.env | {"PROBE": "1"}, "", 60).stdout
                words = printed.strip().split(",")
            else:
                words = [launch.command[1], *(launch.env.get(key) for key in ("MODE", "LEVEL", "API_TOKEN"))]
            if any(words):
                found[name] = dict(zip((*SETTINGS, "token"), words, strict=True))
        return found

    def everything(self):
        return self.configs(), {client: self.running(client) for client in self.clients}

    def last_change(self):
        return self.run("history", "--json").json["changes"][:1]

    def tracked_files(self):
        return {path: content for path, content in self.configs().items() if path.startswith("project/")}


class Team:
    """One person works at a time. Each public method is a step, done both for real and in the model."""

    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count(100)
        self.servers = []
        origin = folder / "origin.git"
        subprocess.run(["git", "init", "--bare", "--quiet", "--initial-branch", "main", origin], check=True)
        mates_clients = ["claude-desktop", "cursor", "opencode", *self.random.choice([[], ["claude-code"]])]
        self.person = Person(folder / "lead", origin, ["claude-code", "codex", "cursor"])
        self.other = Person(folder / "mate", origin, mates_clients)

        self.add(owner=None)
        self.person.sync("--scope", "project", "--no-verify", to=TRACKED)
        for _ in range(2):
            self.add(owner=self.person.name)
            self.person.sync("--no-verify", to=self.person.clients)
            self._push()
            self._pull()
            self.person.run("trust", "--yes")

    # Commands

    def add(self, **chosen):
        if not chosen and len(self._visible()) >= MOST_SERVERS:
            return self.remove()
        owner = chosen.get("owner", self.random.choice([None, None, self.person.name]))
        token = self.random.choice([None, "stored", "reference"])
        server = Server(self._word("server"), owner, {setting: self._word("v") for setting in SETTINGS}, token)
        options = ["--env", f"MODE={server.settings['MODE']}", "--env", f"LEVEL={server.settings['LEVEL']}"]
        if token == "stored":
            server.stored[self.person.name] = self._word("planted-secret-")
            options += ["--env", f"API_TOKEN={server.stored[self.person.name]}"]
        elif token == "reference":
            options += ["--env", "API_TOKEN=${API_TOKEN}"]
        options += ["--scope", server.scope, "--no-verify"]
        self._command("add", server.name, *options, "--", "probe", server.settings["argument"])
        self.servers.append(server)
        return None if chosen else self.sync()

    def remove(self):
        if server := self._some():
            self._stop(server, "remove")
            server.removed = True

    def switch(self):
        if not (server := self._some()):
            return
        if server.on:
            self._stop(server, "disable")
        else:
            self._command("enable", server.name, "--no-verify")
        server.on = not server.on
        server.unsynced.clear()

    def take_from_a_client(self):
        if (server := self._some(settled=True)) and (client := self._client_with_a_copy(server)):
            self._command("remove", server.name, "--client", client, "--yes")
            server.kept_from.add(client)
            assert server.name not in self.person.running(client)

    def set_secret(self):
        if (server := self._some(settled=True)) and server.token:
            before = self.person.tracked_files()
            server.stored[self.person.name] = token = self._word("planted-secret-")
            self._command("secret", "set", server.name, "API_TOKEN", "--yes", stdin=token)
            assert self.person.tracked_files() == before
            self._check_clients(server)

    def sync(self):
        self._sync_and_check()

    def sync_by_force(self):
        for server in self._visible():
            server.edit = None
        self._sync_and_check("--force")

    def pull_edits(self):
        for server in self._visible():
            if server.edit and server.edit.disputed:
                self._settle_conflict(server)
        self._command("sync", "--pull", "--yes", "--no-verify")
        for server in self._visible():
            if server.edit:
                server.take_edit(prefer_client=True)
        self._check_clients(*self._visible())
        self.sync()

    def edit(self):
        if not (server := self._some()) or server.unsynced:
            return
        setting, word = self.random.choice(SETTINGS), self._word("v")
        patch = ["--", "probe", word] if setting == "argument" else ["--env", f"{setting}={word}"]
        if server.edit and (server.edit.deleted or setting in server.edit.settings):
            return
        self._command("edit", server.name, "--yes", "--no-verify", *patch, status=None if server.edit else 0)
        server.change(setting, word)
        server.unsynced.clear()
        self._check_clients(server)

    def rename(self):
        if server := self._some(settled=True):
            name = self._word("server")
            self._command("rename", server.name, name, "--yes", "--no-verify")
            for client in self._clients_for(server):
                assert server.name not in self.person.running(client), client
            server.name = name
            server.stored.pop(self.other.name, None)  # To the other machine it is a new server.
            self._check_clients(server)

    def move(self):
        server = self._some(settled=True)
        if server and server.kept_from <= set(TRACKED):
            server.owner = None if server.owner else self.person.name
            server.stored.pop(self.other.name, None)
            self._command("move", server.name, "--scope", server.scope, "--yes", "--no-verify")
            self.sync()

    def switch_in_a_client(self):
        if not (server := self._some(settled=True)):
            return
        client = self.random.choice(self.person.clients if server.owner else TRACKED)
        if client in server.kept_from:
            self._command("enable", server.name, "--client", client, "--yes", "--no-verify")
        else:
            self._command("disable", server.name, "--client", client, "--yes")
        server.kept_from ^= {client}
        self._check_clients(server)

    def adopt(self):
        """Somebody has typed a server into Cursor, token and all."""
        if len(self._visible()) >= MOST_SERVERS:
            return
        person = self.person
        server = Server(self._word("server"), person.name, {setting: self._word("v") for setting in SETTINGS}, "stored")
        server.stored[person.name] = token = self._word("typed-secret-")
        server.kept_from = set(FILES) - {"cursor"}
        variables = {"MODE": server.settings["MODE"], "LEVEL": server.settings["LEVEL"], "API_TOKEN": token}
        content = person.json("~/.cursor/mcp.json")
        typed = {"command": "probe", "args": [server.settings["argument"]], "env": variables}
        content.setdefault("mcpServers", {})[server.name] = typed
        person.write("~/.cursor/mcp.json", content)

        running = person.everything()[1]
        self._command("adopt", server.name, "--yes", "--no-verify")
        assert person.everything()[1] == running
        self.servers.append(server)

    def eject(self):
        """Whatever state the files are in, no client runs anything else for it. It is then taken back."""
        print(f"{self.person.name}: mcp eject")
        running = self.person.everything()[1]
        run, (files, ejected) = self._try("eject", "--secrets", "inline", "--yes", "--no-verify", status=None)
        assert run.returncode in (0, 1), run.output
        assert ejected == running
        assert not [path for path, content in files.items() if path.startswith("project/") and b"-secret-" in content]

    def set_up(self):
        """It changes nothing that the team shares."""
        print(f"{self.person.name}: mcp setup")
        tracked = self.person.tracked_files()
        run, (files, _) = self._try("setup", "--yes", status=None)
        assert "Ready" in run.output or run.returncode == 1, run.output
        assert {path: content for path, content in files.items() if path.startswith("project/")} == tracked

    # Hand edits

    def edit_canonical(self):
        if server := self._some():
            setting, word = self.random.choice(SETTINGS), self._word("v")
            self._replace(USER_FILE if server.owner else ".mcp.json", server.settings[setting], word)
            server.change(setting, word)

    def edit_copy(self):
        server = self._some()
        if not server or (server.edit and server.edit.deleted):
            return
        if client := server.edit.client if server.edit else self._client_with_a_copy(server):
            setting, word = self.random.choice(SETTINGS), self._word("v")
            self._replace(self._file(server, client), self.person.running(client)[server.name][setting], word)
            server.change_copy(client, setting, word)

    def delete_copy(self):
        server = self._some()
        client = server and not server.edit and self._client_with_a_copy(server)
        if client and client != "codex":  # The others' files are JSON.
            file = self._file(server, client)
            print(f"{self.person.name}: deletes {server.name} in {file}")
            content = self.person.json(file)
            del content[FILES[client][2]][server.name]
            self.person.write(file, content)
            server.delete_copy(client)

    # Git

    def commit(self):
        print(f"{self.person.name}: git commit")
        self.person.commit()
        for server in self._visible():
            if server.in_step:
                server.committed = server.last_written

    def hand_over(self):
        """Commit the project, in step or not. Both sync that commit, and the other person goes on."""
        for server in self._visible():
            # If no commit has the state from which two sides parted, no other machine can tell which of them moved.
            if not server.owner and not server.in_step and server.committed != server.last_written:
                self._overwrite(server)
        self._push()
        self.sync()
        planned = self.person.tracked_files()
        self._pull()
        if "claude-code" in self.person.clients:
            self._check_claude_code_has_followed()
        self.person.run("trust", "--yes")
        self.sync()
        assert self.person.tracked_files() == planned

    def _push(self):
        self.commit()
        self.person.git("push", "origin", "main")

    def _pull(self):
        self.person, self.other = self.other, self.person
        print(f"{self.person.name}: git pull")
        self.person.git("add", "--all")  # What their last sync left is in the commit that is coming.
        self.person.git("reset", "--hard")
        self.person.git("pull", "--ff-only", "origin", "main")

    # Checks

    def _command(self, *args, status=0, stdin=""):
        """Run a command. Now and then take it back, see that this is exact, and run it again."""
        person = self.person
        print(f"{person.name}: mcp", *args)
        if self.random.random() > 0.25:
            return person.run(*args, status=status, stdin=stdin)
        after = self._try(*args, status=status, stdin=stdin)[1]
        run = person.run(*args, status=status, stdin=stdin)
        assert person.everything() == after
        return run

    def _try(self, *args, **keywords):
        """Run a command and undo it. Gives the run, and the files and running servers that it had left."""
        person = self.person
        before, last_change = person.everything(), person.last_change()
        run = person.run(*args, **keywords)
        after = person.everything()
        if person.last_change() != last_change:
            print(f"{person.name}: mcp undo")
            person.run("undo", "--yes")
        assert person.everything() == before
        return run, after

    def _stop(self, server, verb):
        """An edited copy first has to survive the command, and is then overwritten."""
        if edit := server.edit:
            print(f"{self.person.name}: mcp {verb} {server.name}, with an edited copy")
            run, (files, _) = self._try(verb, server.name, "--yes", status=None)
            for word in edit.settings.values():
                assert any(word.encode() in content for content in files.values()), run.output
            self._overwrite(server)
        self._command(verb, server.name, "--yes")
        for client in self._clients_for(server):
            assert server.name not in self.person.running(client), client

    def _overwrite(self, server):
        self._command("sync", server.name, "--force", "--yes", "--no-verify")
        server.edit = None
        server.unsynced.clear()

    def _settle_conflict(self, server):
        edit, pull = server.edit, ("sync", server.name, "--pull", "--yes", "--no-verify")
        print(f"{self.person.name}: mcp", *pull)
        run, (files, _) = self._try(*pull, status=1)
        for setting, word in [*edit.settings.items(), *((each, server.settings[each]) for each in edit.disputed)]:
            assert any(word.encode() in content for content in files.values()), setting
        if not edit.deleted:
            assert all({"argument": "the arguments"}.get(each, each) in run.output for each in edit.disputed), (
                run.output
            )
        preferred = self.random.choice(["canonical", edit.client])
        self._command(*pull, "--prefer", preferred)
        server.take_edit(prefer_client=preferred != "canonical")

    def _sync_and_check(self, *options):
        edited = [server for server in self._visible() if server.edit]
        status = 1 if edited else 0
        run = self._command("sync", *options, "--yes", "--no-verify", status=status)
        for server in edited:
            assert server.name in run.output and names(run, server.edit.client), run.output
        for server in self._visible():
            server.unsynced.clear()
        self._check_clients(*self._visible())
        for client in self._clients_for(None):
            assert self.person.running(client).keys() <= {server.name for server in self._visible()}, client
        assert not self.person.holders("planted-secret-")
        assert self.person.holders("typed-secret-") <= {".cursor/mcp.json"}

        before = self.person.configs()
        self.person.sync("--no-verify", status=status)
        assert self.person.configs() == before
        self.person.run("sync", "--check", status=status)

    def _check_clients(self, *servers):
        person = self.person
        running = {client: person.running(client) for client in self._clients_for(None)}
        for server in servers:
            for client in self._clients_for(server):
                found, expected = running[client].get(server.name), server.expected_in(client)
                if expected is None:
                    assert found is None, (server, client)
                    continue
                assert found and expected.items() <= found.items(), (server, client, found)
                if server.token:
                    tokens = server.tokens_in(client, person.name, person.env["API_TOKEN"])
                    assert found["token"] in tokens, (server, client, found)

    def _check_claude_code_has_followed(self):
        """Right after a pull. It may wait for approval of a server, but it runs nothing that the pull ended."""
        wanted = {server.name: server for server in self._visible() if server.on}
        for name, found in self.person.running("claude-code").items():
            assert name in wanted
            assert wanted[name].owner or wanted[name].settings.items() <= found.items()

    # SecrecyChoices

    def _word(self, start):
        return f"{start}{next(self.numbers)}"

    def _visible(self):
        return [each for each in self.servers if each.owner in (None, self.person.name) and not each.removed]

    def _some(self, settled=False):
        """With `settled`, one that is on and whose copies are all as the canonical file says."""
        servers = self._visible()
        if settled:
            servers = [server for server in servers if server.on and server.in_step]
        return self.random.choice(servers) if servers else None

    def _clients_for(self, server):
        if server and server.owner:
            return self.person.clients
        return sorted({*self.person.clients, *TRACKED})

    def _client_with_a_copy(self, server):
        """For a project's server a tracked one, so that both people see the same."""
        clients = self.person.clients if server.owner else TRACKED
        clients = [client for client in clients if client not in server.kept_from]
        return self.random.choice(clients) if clients and server.on else None

    def _file(self, server, client):
        user_file, project_file, _ = FILES[client]
        return f"~/{user_file}" if server.owner else project_file

    def _replace(self, file, old, new):
        print(f"{self.person.name}: changes {old} to {new} in {file}")
        self.person.replace(file, old, new)


WEIGHTS = {
    Team.add: 2,
    Team.remove: 1,
    Team.switch: 2,
    Team.take_from_a_client: 1,
    Team.set_secret: 2,
    Team.sync: 3,
    Team.sync_by_force: 1,
    Team.edit_canonical: 4,
    Team.edit_copy: 4,
    Team.delete_copy: 1,
    Team.commit: 2,
    Team.hand_over: 3,
    Team.pull_edits: 3,
    Team.edit: 2,
    Team.rename: 1,
    Team.move: 1,
    Team.switch_in_a_client: 2,
    Team.adopt: 1,
    Team.eject: 2,
    Team.set_up: 1,
}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_team_loses_no_edit_and_stays_in_step(tmp_path, seed):
    team = Team(tmp_path.resolve(), seed)
    for step in team.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        step(team)
    team.hand_over()
    team.sync_by_force()
